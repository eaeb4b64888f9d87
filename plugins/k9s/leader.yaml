# kubectl leader in k9s's Lease, Pod and Deployment views:
#
#   Shift-E  describe the election     Shift-W  watch it, until Ctrl-C
#   Shift-H  check it with doctor      Shift-Y  step its leader down
#
# Copy this file into ~/.config/k9s/plugins/ or, on macOS, into
# ~/Library/Application Support/k9s/plugins/. It needs env and sh.
#
# k9s substitutes text, so names are passed as arguments and never become part of
# the script. The script waits for Enter, as k9s would clear the screen at once.
# KUBECONFIG goes through the environment because it may be empty, or a list.
plugins:
  leader-describe-lease:
    shortCut: Shift-E
    description: Leader describe
    scopes: [leases]
    command: env
    args:
      - KUBECONFIG=$KUBECONFIG
      - sh
      - -c
      - &run kubectl leader "$@"; printf '\nPress Enter to return to k9s. '; read -r _
      - sh
      - describe
      - lease/$NAME
      - --namespace=$NAMESPACE
      - --context=$CONTEXT
  leader-doctor-lease:
    shortCut: Shift-H
    description: Leader doctor
    scopes: [leases]
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh, doctor, lease/$NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  leader-watch-lease:
    shortCut: Shift-W
    description: Leader watch
    scopes: [leases]
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh, watch, lease/$NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  leader-yield-lease:
    shortCut: Shift-Y
    description: Leader yield
    scopes: [leases]
    confirm: true
    dangerous: true
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh, yield, lease/$NAME, --namespace=$NAMESPACE, --context=$CONTEXT]

  leader-describe-pod:
    shortCut: Shift-E
    description: Leader describe
    scopes: [pods]
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh, describe, pod/$NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  leader-doctor-pod:
    shortCut: Shift-H
    description: Leader doctor
    scopes: [pods]
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh, doctor, pod/$NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  leader-watch-pod:
    shortCut: Shift-W
    description: Leader watch
    scopes: [pods]
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh, watch, pod/$NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  leader-yield-pod:
    shortCut: Shift-Y
    description: Leader yield
    scopes: [pods]
    confirm: true
    dangerous: true
    command: env
    # Without --expect, choosing a standby would step its leader down.
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh, yield, pod/$NAME, --expect=$NAME, --namespace=$NAMESPACE, --context=$CONTEXT]

  leader-describe-deployment:
    shortCut: Shift-E
    description: Leader describe
    scopes: [deployments]
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh, describe, deploy/$NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  leader-doctor-deployment:
    shortCut: Shift-H
    description: Leader doctor
    scopes: [deployments]
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh, doctor, deploy/$NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  leader-watch-deployment:
    shortCut: Shift-W
    description: Leader watch
    scopes: [deployments]
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh, watch, deploy/$NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
  leader-yield-deployment:
    shortCut: Shift-Y
    description: Leader yield
    scopes: [deployments]
    confirm: true
    dangerous: true
    command: env
    args: [KUBECONFIG=$KUBECONFIG, sh, -c, *run, sh, yield, deploy/$NAME, --namespace=$NAMESPACE, --context=$CONTEXT]
