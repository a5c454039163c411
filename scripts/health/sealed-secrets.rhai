// kinds: bitnami.com/SealedSecret

obj.by_condition("Synced")
