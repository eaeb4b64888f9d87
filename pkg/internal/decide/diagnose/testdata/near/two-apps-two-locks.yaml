# Each ingress controller has its own election ID.
# quiet: shared-lock
# quiet: duplicate-install
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: shop
  name: public
  creationTimestamp: "2026-02-08T12:00:00Z"
  annotations:
    control-plane.alpha.kubernetes.io/leader: '{"holderIdentity":"public-5b8c7d9f4-h2wxz","leaseDurationSeconds":15,"acquireTime":"2026-03-08T12:00:00Z","renewTime":"2026-03-10T11:59:59Z","leaderTransitions":1}'
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: shop
  name: private
  creationTimestamp: "2026-02-08T12:00:00Z"
  annotations:
    control-plane.alpha.kubernetes.io/leader: '{"holderIdentity":"private-7f6c8b5d9-k4mnp","leaseDurationSeconds":15,"acquireTime":"2026-03-08T12:00:00Z","renewTime":"2026-03-10T11:59:59Z","leaderTransitions":1}'
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: public-5b8c7d9f4-h2wxz
  uid: uid-public-5b8c7d9f4-h2wxz
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "5b8c7d9f4"}
  ownerReferences: [{kind: ReplicaSet, name: public-5b8c7d9f4, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "ingress:v1", args: ["--election-id=public"]}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: private-7f6c8b5d9-k4mnp
  uid: uid-private-7f6c8b5d9-k4mnp
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "7f6c8b5d9"}
  ownerReferences: [{kind: ReplicaSet, name: private-7f6c8b5d9, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "ingress:v1", args: ["--election-id=private"]}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
