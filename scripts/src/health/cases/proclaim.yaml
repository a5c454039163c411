proclaim.dogmatiq.io/DNSSDServiceInstance:
  - Healthy: {status: {conditions: [Discoverable=True]}}
  - Progressing: {status: {conditions: [Discoverable=False]}}
  - Degraded: {status: {conditions: [Advertised=False]}}
