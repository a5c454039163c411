notice:
  incident: health
  tone: bad
  headline: "{{ app.metadata.name }} is degraded"
  detail: |
    {% for one in [one for one in app.status.resources or [] if one.health?.status == "Degraded"][:10] -%}
    {{ one.kind }} {{ one.name }}: {{ (one.health.message or "Degraded") | truncate(length=200) }}
    {% endfor %}
