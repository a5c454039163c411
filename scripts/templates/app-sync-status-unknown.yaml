notice:
  tone: warning
  headline: "{{ app.metadata.name }} cannot be compared with its sources"
  detail: |
    {% for condition in app.status.conditions or [] -%}
    {{ condition.type }}: {{ (condition.message or "") | truncate(length=1000) }}
    {% endfor %}
