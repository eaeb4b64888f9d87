# A yield moved three leaders on three nodes within a minute.
# quiet: lost-lease
# quiet: api-stall
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: cart, creationTimestamp: "2026-02-08T12:00:00Z"}
spec: {holderIdentity: cart-6d5f8b9c7-x2k7q_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f, leaseDurationSeconds: 15, acquireTime: "2026-03-10T11:40:20.000000Z", renewTime: "2026-03-10T11:59:59.000000Z", leaseTransitions: 1}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-0, containers: [{name: main, image: "cart:v1", args: ["--leader-elect"]}]}
status:
  phase: Running
  containerStatuses:
  - name: main
    ready: true
    restartCount: 1
    state: {running: {startedAt: "2026-03-10T11:40:00Z"}}
    lastState:
      terminated:
        exitCode: 1
        reason: Error
        startedAt: "2026-03-07T12:00:00Z"
        finishedAt: "2026-03-10T11:40:00Z"
        message: |
          E0310 11:40:00.000000       1 leaderelection.go:332] error retrieving resource lock shop/cart: context canceled
          I0310 11:40:00.000000       1 leaderelection.go:285] failed to renew lease shop/cart: timed out waiting for the condition
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: kubectl-leader.cart}
involvedObject: {kind: Lease, namespace: shop, name: cart}
reason: LeaderYield
message: "admin yielded the lock from cart-6d5f8b9c7-x2k7q_0 to nobody (method: fence)"
firstTimestamp: "2026-03-10T11:39:50Z"
lastTimestamp: "2026-03-10T11:40:22Z"
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: mail, creationTimestamp: "2026-02-08T12:00:00Z"}
spec: {holderIdentity: mail-6d5f8b9c7-x2k7q_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f, leaseDurationSeconds: 15, acquireTime: "2026-03-10T11:40:20.000000Z", renewTime: "2026-03-10T11:59:59.000000Z", leaseTransitions: 1}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: mail-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: mail-6d5f8b9c7, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "mail:v1", args: ["--leader-elect"]}]}
status:
  phase: Running
  containerStatuses:
  - name: main
    ready: true
    restartCount: 1
    state: {running: {startedAt: "2026-03-10T11:40:00Z"}}
    lastState:
      terminated:
        exitCode: 1
        reason: Error
        startedAt: "2026-03-07T12:00:00Z"
        finishedAt: "2026-03-10T11:40:00Z"
        message: |
          E0310 11:40:00.000000       1 leaderelection.go:332] error retrieving resource lock shop/mail: the object has been modified
          I0310 11:40:00.000000       1 leaderelection.go:285] failed to renew lease shop/mail: timed out waiting for the condition
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: kubectl-leader.mail}
involvedObject: {kind: Lease, namespace: shop, name: mail}
reason: LeaderYield
message: "admin yielded the lock from mail-6d5f8b9c7-x2k7q_0 to nobody (method: fence)"
firstTimestamp: "2026-03-10T11:39:50Z"
lastTimestamp: "2026-03-10T11:40:22Z"
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: search, creationTimestamp: "2026-02-08T12:00:00Z"}
spec: {holderIdentity: search-6d5f8b9c7-x2k7q_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f, leaseDurationSeconds: 15, acquireTime: "2026-03-10T11:40:20.000000Z", renewTime: "2026-03-10T11:59:59.000000Z", leaseTransitions: 1}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: search-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: search-6d5f8b9c7, controller: true}]
spec: {nodeName: node-2, containers: [{name: main, image: "search:v1", args: ["--leader-elect"]}]}
status:
  phase: Running
  containerStatuses:
  - name: main
    ready: true
    restartCount: 1
    state: {running: {startedAt: "2026-03-10T11:40:00Z"}}
    lastState:
      terminated:
        exitCode: 1
        reason: Error
        startedAt: "2026-03-07T12:00:00Z"
        finishedAt: "2026-03-10T11:40:00Z"
        message: |
          E0310 11:40:00.000000       1 leaderelection.go:332] error retrieving resource lock shop/search: the object has been modified
          I0310 11:40:00.000000       1 leaderelection.go:285] failed to renew lease shop/search: timed out waiting for the condition
---
apiVersion: v1
kind: Event
metadata: {namespace: shop, name: kubectl-leader.search}
involvedObject: {kind: Lease, namespace: shop, name: search}
reason: LeaderYield
message: "admin yielded the lock from search-6d5f8b9c7-x2k7q_0 to nobody (method: fence)"
firstTimestamp: "2026-03-10T11:39:50Z"
lastTimestamp: "2026-03-10T11:40:22Z"
