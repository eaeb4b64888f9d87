# A finished Job keeps the lock, and the next Job waits for it.
# want: error stuck-lock shop/backup-lock
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: shop
  name: backup-lock
  ownerReferences: [{apiVersion: v1, kind: Pod, name: backup-1-7xk2p, uid: uid-backup-1-7xk2p}]
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: backup-1-7xk2p
  uid: uid-backup-1-7xk2p
  creationTimestamp: "2026-03-07T12:00:00Z"
  ownerReferences: [{kind: Job, name: backup-1, controller: true}]
spec: {nodeName: node-1, containers: [{name: backup, image: "backup:v1"}]}
status: {phase: Succeeded}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: backup-2-9bq4m
  uid: uid-backup-2-9bq4m
  creationTimestamp: "2026-03-07T12:00:00Z"
  ownerReferences: [{kind: Job, name: backup-2, controller: true}]
spec: {nodeName: node-1, containers: [{name: backup, image: "backup:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
