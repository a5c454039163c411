argoproj.io/CronWorkflow:
  - Healthy: {}
  - Degraded: {status: {conditions: [SubmissionError=True]}}
