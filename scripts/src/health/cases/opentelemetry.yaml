opentelemetry.io/OpenTelemetryCollector:
  - Healthy: {status: {scale: {statusReplicas: 2/2}}}
  - Progressing: {status: {scale: {statusReplicas: 1/2}}}
  - Healthy: {spec: {mode: sidecar}}
