# One image runs under two names, once from a mirror.
# want: info duplicate-install a/leader
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: a, name: leader, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: cart-6d5f8b9c7-x2k7q_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-09T11:59:59.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: b, name: leader, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: mail-7c9d4f5b8-t6vhd_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-09T11:59:59.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
---
apiVersion: v1
kind: Pod
metadata:
  namespace: a
  name: cart-6d5f8b9c7-x2k7q
  uid: uid-cart-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-1, containers: [{name: manager, image: "release@sha256:aa"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: b
  name: mail-7c9d4f5b8-t6vhd
  uid: uid-mail-7c9d4f5b8-t6vhd
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "7c9d4f5b8"}
  ownerReferences: [{kind: ReplicaSet, name: mail-7c9d4f5b8, controller: true}]
spec: {nodeName: node-1, containers: [{name: mail, image: "mirror/release@sha256:aa"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
