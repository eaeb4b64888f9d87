# Slow requests make the leader exit, and it comes back under the same name (home-
# operations/kopiur#319).
# want: warning flapping shop/cart-lock
# says: --previous
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: cart-lock, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: cart-6d5f8b9c7-x2k7q
  leaseDurationSeconds: 15
  acquireTime: "2026-03-08T12:00:00.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 2
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-x2k7q
  uid: uid-cart-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T18:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "cart:v1"}]}
status:
  phase: Running
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-10T11:20:00Z"}]
  containerStatuses:
  - name: main
    restartCount: 50
    state: {running: {startedAt: "2026-03-10T11:20:00Z"}}
    lastState: {terminated: {exitCode: 1, reason: Error, finishedAt: "2026-03-10T11:19:59Z"}}
