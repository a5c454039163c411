install.istio.io/IstioOperator:
  - Healthy: {status: {status: HEALTHY}}
  - Progressing: {status: {status: UPDATING}}
  - Degraded: {status: {status: ERROR}}
  - Degraded: {status: {status: 4}}
