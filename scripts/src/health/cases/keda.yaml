keda.sh/ScaledObject:
  - Healthy: {status: {conditions: [Ready=True, Active=False, Paused=Unknown]}}
  - Suspended: {status: {conditions: [Ready=True, Paused=True]}}
  - Degraded: {status: {conditions: [Ready=True, Fallback=True]}}
  - Degraded: {status: {conditions: [Ready=Unknown/PartialTriggerError]}}
  - Progressing: {status: {conditions: [Ready=Unknown]}}
