solr.apache.org/SolrCloud:
  - Healthy: {status: {replicas: 2, readyReplicas: 2}}
  - Progressing: {spec: {replicas: 3}, status: {replicas: 2, readyReplicas: 2}}
