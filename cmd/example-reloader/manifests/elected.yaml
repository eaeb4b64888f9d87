# Three replicas, and the rights that their election needs.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: example-reloader
spec:
  replicas: 3
  selector:
    matchLabels: {app.kubernetes.io/name: example-reloader}
  template:
    metadata:
      labels: {app.kubernetes.io/name: example-reloader}
    spec:
      serviceAccountName: example-reloader
      affinity:
        podAntiAffinity: # Preferred, so that a rollout on three nodes has room to surge.
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            podAffinityTerm:
              topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: example-reloader}
      volumes:
      - name: election # Outlives a container, but not its pod.
        emptyDir: {}
      containers:
      - name: reloader
        image: example-reloader # Your own build of cmd/example-reloader.
        args:
        - --leader-elect
        - --identity-file=/run/election/identity
        - --health-addr=:8081
        - --namespace=$(WATCH_NAMESPACE)
        env:
        - {name: WATCH_NAMESPACE, value: ""} # Empty means all.
        - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
        volumeMounts:
        - {name: election, mountPath: /run/election}
        ports:
        - {name: health, containerPort: 8081}
        livenessProbe:
          httpGet: {path: /healthz, port: health}
        readinessProbe:
          httpGet: {path: /readyz, port: health}
        resources:
          requests: {cpu: 10m, memory: 64Mi}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          runAsUser: 65532
          seccompProfile: {type: RuntimeDefault}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: example-reloader-election
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [example-reloader]
  verbs: [get, watch, update]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: example-reloader-election
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: example-reloader-election}
subjects:
- {kind: ServiceAccount, name: example-reloader}
