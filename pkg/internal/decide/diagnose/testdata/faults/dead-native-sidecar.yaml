# An elector that runs as an init container has stopped.
# want: error no-leader shop/mailer
# says: --container=elector
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: mailer, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: cart-6d5f8b9c7-x2k7q
  leaseDurationSeconds: 15
  acquireTime: "2026-03-09T11:45:00.000000Z"
  renewTime: "2026-03-10T11:45:00.000000Z"
  leaseTransitions: 1
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: shop, name: "1f0c.example.com", creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: cart-6d5f8b9c7-x2k7q_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-09T11:59:59.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-x2k7q
  uid: uid-cart-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec:
  nodeName: node-1
  initContainers: [{name: elector, image: "elector:v1", args: ["--election=mailer"], restartPolicy: Always}]
  containers: [{name: manager, image: "manager:v1", args: ["--leader-elect"]}]
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
