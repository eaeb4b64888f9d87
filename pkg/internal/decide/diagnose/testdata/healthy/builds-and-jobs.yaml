# Finished builds and Jobs own empty ConfigMaps, and so does a pod that was not dumped.
# quiet: stuck-lock
# quiet: vacant-lock
apiVersion: v1
kind: ConfigMap
metadata: {namespace: shop, name: web-3-sys-config, ownerReferences: [{apiVersion: v1, kind: Pod, name: web-3-build, uid: uid-web-3-build}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: web-3-build
  uid: uid-web-3-build
  creationTimestamp: "2026-03-07T12:00:00Z"
  ownerReferences: [{kind: Build, name: web-3, controller: true}]
spec: {nodeName: node-1, restartPolicy: Never, containers: [{name: build, image: "build:v1"}]}
status: {phase: Succeeded}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: shop, name: web-2-sys-config, ownerReferences: [{apiVersion: v1, kind: Pod, name: web-2-build, uid: uid-web-2-build}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: shop, name: migrate-lock, ownerReferences: [{apiVersion: v1, kind: Pod, name: migrate-7xk2p, uid: uid-migrate-7xk2p}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: migrate-7xk2p
  uid: uid-migrate-7xk2p
  creationTimestamp: "2026-03-07T12:00:00Z"
  ownerReferences: [{kind: Job, name: migrate, controller: true}]
spec: {nodeName: node-1, containers: [{name: migrate, image: "migrate:v1"}]}
status: {phase: Failed}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: shop, name: scratch, ownerReferences: [{apiVersion: v1, kind: Pod, name: debug, uid: uid-debug}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: debug, uid: uid-debug, creationTimestamp: "2026-03-07T12:00:00Z"}
spec: {nodeName: node-1, containers: [{name: shell, image: "shell:v1"}]}
status: {phase: Succeeded}
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-x2k7q-state
  ownerReferences: [{apiVersion: v1, kind: Pod, name: cart-6d5f8b9c7-x2k7q, uid: uid-cart-6d5f8b9c7-x2k7q}]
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
spec: {nodeName: node-1, containers: [{name: main, image: "cart:v1"}]}
status: {phase: Failed, reason: Evicted}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-m4zlp
  uid: uid-cart-6d5f8b9c7-m4zlp
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "cart:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
