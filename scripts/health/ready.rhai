// Kinds whose Ready condition is False only when something is wrong.
//
// kinds: external-secrets.io/{ClusterSecretStore,ExternalSecret,PushSecret,SecretStore}
// kinds: karpenter.k8s.aws/EC2NodeClass karpenter.sh/NodePool onepassword.com/OnePasswordItem
// kinds: rabbitmq.com/{Binding,Exchange,Permission,Policy,Queue,Shovel,User,Vhost}
// advisory: external-secrets.io/ClusterPushSecret

obj.by_condition("Ready")
