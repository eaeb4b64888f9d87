# Three leaders on three nodes lost their locks together. A fourth did so earlier, alone.
# want: warning api-stall in the cluster etcd
# want: warning lost-lease shop/tax timeout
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
spec: {nodeName: node-1, containers: [{name: main, image: "cart:v1", args: ["--leader-elect"]}]}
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
          E0310 11:40:00.000000       1 leaderelection.go:332] error retrieving resource lock shop/cart: context deadline exceeded
          I0310 11:40:00.000000       1 leaderelection.go:285] failed to renew lease shop/cart: timed out waiting for the condition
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
spec: {nodeName: node-2, containers: [{name: main, image: "mail:v1", args: ["--leader-elect"]}]}
status:
  phase: Running
  containerStatuses:
  - name: main
    ready: true
    restartCount: 1
    state: {running: {startedAt: "2026-03-10T11:40:05Z"}}
    lastState:
      terminated:
        exitCode: 1
        reason: Error
        startedAt: "2026-03-07T12:00:00Z"
        finishedAt: "2026-03-10T11:40:05Z"
        message: |
          E0310 11:40:05.000000       1 leaderelection.go:332] error retrieving resource lock shop/mail: etcdserver: request timed out
          I0310 11:40:05.000000       1 leaderelection.go:285] failed to renew lease shop/mail: timed out waiting for the condition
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
spec: {nodeName: node-3, containers: [{name: main, image: "search:v1", args: ["--leader-elect"]}]}
status:
  phase: Running
  containerStatuses:
  - name: main
    ready: true
    restartCount: 1
    state: {running: {startedAt: "2026-03-10T11:40:10Z"}}
    lastState:
      terminated:
        exitCode: 255
        reason: Error
        startedAt: "2026-03-07T12:00:00Z"
        finishedAt: "2026-03-10T11:40:10Z"
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: tax, creationTimestamp: "2026-02-08T12:00:00Z"}
spec: {holderIdentity: tax-6d5f8b9c7-x2k7q_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f, leaseDurationSeconds: 15, acquireTime: "2026-03-10T10:00:20.000000Z", renewTime: "2026-03-10T11:59:59.000000Z", leaseTransitions: 1}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: tax-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: tax-6d5f8b9c7, controller: true}]
spec: {nodeName: node-3, containers: [{name: main, image: "tax:v1", args: ["--leader-elect"]}]}
status:
  phase: Running
  containerStatuses:
  - name: main
    ready: true
    restartCount: 1
    state: {running: {startedAt: "2026-03-10T10:00:00Z"}}
    lastState:
      terminated:
        exitCode: 1
        reason: Error
        startedAt: "2026-03-07T12:00:00Z"
        finishedAt: "2026-03-10T10:00:00Z"
        message: |
          E0310 10:00:00.000000       1 leaderelection.go:332] error retrieving resource lock shop/tax: context deadline exceeded
          I0310 10:00:00.000000       1 leaderelection.go:285] failed to renew lease shop/tax: timed out waiting for the condition
