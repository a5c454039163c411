notice:
  tone: good
  headline: "The rollout of {{ appset.metadata.name }} has finished"
  detail: |
    Healthy Applications: {{ appset.status.applicationStatus | length }}
