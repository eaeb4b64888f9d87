# Two ingress controllers have one election ID (kubernetes/ingress-nginx#7652).
# want: warning shared-lock shop/ingress-leader
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: shop
  name: ingress-leader
  creationTimestamp: "2026-02-08T12:00:00Z"
  annotations:
    control-plane.alpha.kubernetes.io/leader: '{"holderIdentity":"public-5b8c7d9f4-h2wxz","leaseDurationSeconds":30,"acquireTime":"2026-03-08T12:00:00Z","renewTime":"2026-03-10T11:59:59Z","leaderTransitions":1}'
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
spec: {nodeName: node-1, containers: [{name: main, image: "public:v1", args: ["--election-id=ingress-leader"]}]}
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
spec: {nodeName: node-2, containers: [{name: main, image: "private:v1", args: ["--election-id=ingress-leader"]}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
