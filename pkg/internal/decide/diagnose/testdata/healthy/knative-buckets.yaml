# A rollout changes the number of buckets, and each pod leads some.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: controller.route.00-of-01, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: controller-6d5f8b9c7-x2k7q_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 60
  acquireTime: "2026-03-08T12:00:00.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: controller.route.00-of-02, creationTimestamp: "2026-03-10T11:59:00Z"}
spec:
  holderIdentity: controller-7c9d4f5b8-t6vhd_0b7e4d12-3c5a-4f68-8a9b-6c7d8e9f0a1b
  leaseDurationSeconds: 60
  acquireTime: "2026-03-10T11:59:00.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 0
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: controller.route.01-of-02, creationTimestamp: "2026-03-10T11:59:00Z"}
spec:
  holderIdentity: controller-7c9d4f5b8-t6vhd_0b7e4d12-3c5a-4f68-8a9b-6c7d8e9f0a1b
  leaseDurationSeconds: 60
  acquireTime: "2026-03-10T11:59:00.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 0
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: controller-6d5f8b9c7-x2k7q
  uid: uid-controller-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: controller-6d5f8b9c7, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "controller:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: controller-7c9d4f5b8-t6vhd
  uid: uid-controller-7c9d4f5b8-t6vhd
  creationTimestamp: "2026-03-10T11:58:00Z"
  labels: {pod-template-hash: "7c9d4f5b8"}
  ownerReferences: [{kind: ReplicaSet, name: controller-7c9d4f5b8, controller: true}]
spec: {nodeName: node-2, containers: [{name: main, image: "controller:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-10T11:58:00Z"}]}
