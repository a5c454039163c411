notice:
  tone: warning
  headline: "ApplicationSet {{ appset.metadata.name }} waits for approval to delete Applications"
  detail: |
    {% for condition in appset.status.conditions %}{% if condition.type == "DeletionHeld" %}{{ condition.message | truncate(length=2000) }}{% endif %}{% endfor %}
