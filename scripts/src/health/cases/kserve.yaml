serving.kserve.io/InferenceService:
  - Healthy: {status: {conditions: [Ready=True, Stopped=False]}}
  - Suspended: {status: {conditions: [Ready=False, Stopped=True]}}
  - Degraded: {status: {conditions: [Ready=False]}}
  - Progressing: {status: {conditions: [Ready=False], modelStatus: {transitionStatus: InProgress}}}
  - Degraded: {status: {conditions: [Ready=True], modelStatus: {transitionStatus: BlockedByFailedLoad}}}
