notice:
  tone: bad
  headline: "The rollout of {{ appset.metadata.name }} is stuck"
  detail: |
    {% for one in [one for one in appset.status.applicationStatus if one.status in ["Pending", "Progressing"]][:10] -%}
    Step {{ one.step }} waits for {{ one.application }} since {{ one.lastTransitionTime }}
    {% endfor %}
