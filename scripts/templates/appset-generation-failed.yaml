notice:
  tone: bad
  headline: "ApplicationSet {{ appset.metadata.name }} has an error"
  detail: |
    {% for condition in appset.status.conditions %}{% if condition.type == "ErrorOccurred" %}{{ condition.message | truncate(length=2000) }}{% endif %}{% endfor %}
