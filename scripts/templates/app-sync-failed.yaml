notice:
  incident: sync
  tone: bad
  headline: "{{ app.metadata.name }} failed to sync"
  detail: |
    {{ (app.status.operationState.message or "") | truncate(length=2000) }}
    {% if synced_commit %}{{ synced_commit.message | first_line | truncate(length=300) }} ({{ synced_commit.author }}){% endif %}
