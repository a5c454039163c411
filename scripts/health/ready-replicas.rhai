// Kinds that report nothing but counts.
//
// kinds: solr.apache.org/SolrCloud zookeeper.pravega.io/ZookeeperCluster

let ready = obj.status.readyReplicas ?? 0;
let wanted = obj.spec?.replicas ?? obj.status.replicas ?? 1;
let summary = `${ready} of ${wanted} replicas are ready`;
if ready < wanted { progressing(summary) } else { healthy(summary) }
