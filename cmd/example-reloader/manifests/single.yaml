# One replica, without an election.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: example-reloader
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: example-reloader}
  template:
    metadata:
      labels: {app.kubernetes.io/name: example-reloader}
    spec:
      serviceAccountName: example-reloader
      containers:
      - name: reloader
        image: example-reloader # Your own build of cmd/example-reloader.
        args:
        - --health-addr=:8081
        - --namespace=$(WATCH_NAMESPACE)
        env:
        - {name: WATCH_NAMESPACE, value: ""} # Empty means all.
        - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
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
