operator.knative.dev/KnativeServing:
  - Healthy: {status: {conditions: [Ready=True]}}
  - Progressing: {status: {conditions: [Ready=False]}}
