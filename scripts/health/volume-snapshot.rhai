// kinds: snapshot.storage.k8s.io/{VolumeSnapshot,VolumeSnapshotContent}

if obj.status.readyToUse == true {
    healthy()
} else if obj.status.error != () {
    degraded(obj.status.error)
} else {
    progressing("The snapshot is being taken")
}
