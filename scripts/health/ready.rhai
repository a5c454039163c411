// Kinds whose Ready condition is False only when something is wrong.
//
// kinds: external-secrets.io/{ClusterSecretStore,ExternalSecret,PushSecret,SecretStore}
// kinds: karpenter.k8s.aws/EC2NodeClass karpenter.sh/NodePool onepassword.com/OnePasswordItem
// kinds: rabbitmq.com/{Binding,Exchange,Permission,Policy,Queue,Shovel,User,Vhost}
// kinds: astra.netapp.io/Application grafana-org-operator.kubitus-project.gitlab.io/*
// kinds: promoter.argoproj.io/{ClusterScmProvider,CommitStatus,GitRepository,PullRequest,ScmProvider}
// advisory: external-secrets.io/ClusterPushSecret

if obj.is_behind("Ready") { waiting() } else { obj.by_condition("Ready") }
