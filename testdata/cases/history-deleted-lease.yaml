apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: cart, creationTimestamp: "2026-03-10T11:40:00Z"}
spec: {holderIdentity: cart-6d5f8b9c7-x2k7q_5f0c2a9e, leaseDurationSeconds: 15, acquireTime: "2026-03-10T11:40:00.000000Z", renewTime: "2026-03-10T11:59:59.000000Z", leaseTransitions: 0}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "cart:v1", args: ["--leader-elect"]}]}
status:
  phase: Running
  containerStatuses:
  - name: main
    ready: true
    state: {running: {startedAt: "2026-03-07T12:00:00Z"}}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-m4n8p
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-2, containers: [{name: main, image: "cart:v1", args: ["--leader-elect"]}]}
status:
  phase: Running
  containerStatuses:
  - name: main
    ready: true
    state: {running: {startedAt: "2026-03-10T11:40:12Z"}}
    restartCount: 1
    lastState: {terminated: {exitCode: 1, reason: Error, startedAt: "2026-03-10T10:00:00Z", finishedAt: "2026-03-10T11:40:11Z"}}
