notice:
  incident: health
  tone: good
  headline: "{{ app.metadata.name }} has recovered"
  detail: |
    {% if app.status.health.lastTransitionTime %}Healthy since {{ app.status.health.lastTransitionTime }}{% endif %}
