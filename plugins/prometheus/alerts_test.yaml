# Run with: promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: no leader, but not for a slow takeover or an abandoned lock
    interval: 1m
    input_series:
      - series: 'kubectl_leader_election_state{namespace="shop", lease="cart", state="Expired"}'
        values: 0x4 1x10
      - series: 'kubectl_leader_election_leaderless_since_timestamp_seconds{namespace="shop", lease="cart"}'
        values: _x5 280x9
      - series: 'kubectl_leader_election_state{namespace="shop", lease="slow", state="Released"}'
        values: 0x4 1 1 0x8
      - series: 'kubectl_leader_election_leaderless_since_timestamp_seconds{namespace="shop", lease="slow"}'
        values: _x5 300 300 stale
      - series: 'kubectl_leader_election_state{namespace="shop", lease="abandoned", state="Expired"}'
        values: 1x15
      - series: 'kubectl_leader_election_leaderless_since_timestamp_seconds{namespace="shop", lease="abandoned"}'
        values: -200000x15
    alert_rule_test:
      - alertname: LeaderElectionNoLeader
        eval_time: 7m
        exp_alerts: []
      - alertname: LeaderElectionNoLeader
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, lease: cart}
            exp_annotations:
              summary: shop/cart has no leader
              description: "Nobody has taken the lock. Run: kubectl leader doctor cart -n shop"
              runbook_url: https://github.com/kubectl-leader/kubectl-leader/blob/main/docs/findings.md#no-leader

  - name: stuck, but not until the garbage collector has had its turn
    interval: 1m
    input_series:
      - series: 'kubectl_leader_election_state{namespace="shop", lease="cart", state="Stuck"}'
        values: 1x10
      - series: 'kubectl_leader_election_state{namespace="shop", lease="collected", state="Stuck"}'
        values: 1 1 stale
    alert_rule_test:
      - alertname: LeaderElectionStuck
        eval_time: 2m
        exp_alerts: []
      - alertname: LeaderElectionStuck
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, lease: cart, state: Stuck}
            exp_annotations:
              summary: shop/cart is held by a pod that cannot work
              description: "The lock never expires. Run: kubectl leader doctor cart -n shop"
              runbook_url: https://github.com/kubectl-leader/kubectl-leader/blob/main/docs/findings.md#stuck-lock

  - name: split brain, but not a dispute
    interval: 1m
    input_series:
      - series: 'kubectl_leader_election_state{namespace="shop", lease="cart", state="SplitBrain"}'
        values: 0 0 1x5
      - series: 'kubectl_leader_election_state{namespace="shop", lease="joining", state="SplitBrain"}'
        values: 0x7
      - series: 'kubectl_leader_election_state{namespace="shop", lease="joining", state="Disputed"}'
        values: 1x7
    alert_rule_test:
      - alertname: LeaderElectionSplitBrain
        eval_time: 1m
        exp_alerts: []
      - alertname: LeaderElectionSplitBrain
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, lease: cart, state: SplitBrain}
            exp_annotations:
              summary: shop/cart has two leaders
              description: "Two holders are renewing different locks. Run: kubectl leader doctor cart -n shop"
              runbook_url: https://github.com/kubectl-leader/kubectl-leader/blob/main/docs/findings.md#split-brain

  - name: flapping, but not a rollout or a restart of the exporter
    interval: 1m
    input_series:
      - series: 'kubectl_leader_election_handovers_total{namespace="shop", lease="cart"}'
        values: 0+0.2x90
      - series: 'kubectl_leader_election_handovers_total{namespace="shop", lease="rollout"}'
        values: 0x30 1+1x6 7x60
      - series: 'kubectl_leader_election_handovers_total{namespace="shop", lease="restarted"}'
        values: 40x30 0x60
    alert_rule_test:
      - alertname: LeaderElectionFlapping
        eval_time: 30m
        exp_alerts: []
      - alertname: LeaderElectionFlapping
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, lease: cart}
            exp_annotations:
              summary: shop/cart keeps changing its leader
              description: "It has done so for over half an hour. Run: kubectl leader doctor cart -n shop"
              runbook_url: https://github.com/kubectl-leader/kubectl-leader/blob/main/docs/findings.md#flapping

  - name: blind, but not for a restart of the API server
    interval: 1m
    input_series:
      - series: 'kubectl_leader_up'
        values: 1 0 0 1 1 0x10
    alert_rule_test:
      - alertname: LeaderExporterBlind
        eval_time: 7m
        exp_alerts: []
      - alertname: LeaderExporterBlind
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: &blind
              summary: Leader elections are not being watched
              description: The exporter cannot see the cluster, or is not being scraped, so no other alert on elections can fire. Read its log.
              runbook_url: https://github.com/kubectl-leader/kubectl-leader/blob/main/docs/exporter.md#when-it-cannot-see

  - name: not scraped
    interval: 1m
    input_series:
      - series: 'kubectl_leader_up'
        values: 1 1 stale
    alert_rule_test:
      - alertname: LeaderExporterBlind
        eval_time: 4m
        exp_alerts: []
      - alertname: LeaderExporterBlind
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Leader elections are not being watched
              description: The exporter cannot see the cluster, or is not being scraped, so no other alert on elections can fire. Read its log.
              runbook_url: https://github.com/kubectl-leader/kubectl-leader/blob/main/docs/exporter.md#when-it-cannot-see

  - name: one of several is dead, but not one that was replaced, nor another program
    interval: 1m
    input_series:
      - {series: 'kubectl_leader_up{job="leader", cluster="a", instance="well"}', values: 1x20}
      - {series: 'up{job="leader", cluster="a", instance="well"}', values: 1x20}
      - {series: 'kubectl_leader_up{job="leader", cluster="a", instance="replaced"}', values: 1 1 stale}
      - {series: 'up{job="leader", cluster="a", instance="replaced"}', values: 1 1 0 stale}
      - {series: 'kubectl_leader_up{job="leader", cluster="a", instance="dead"}', values: 1 1 stale}
      - {series: 'up{job="leader", cluster="a", instance="dead"}', values: 1 1 0x18}
      - {series: 'kubectl_leader_up{job="leader", cluster="b", instance="gone"}', values: 1 1 stale}
      - {series: 'kubectl_leader_up{job="leader", cluster="c", instance="only"}', values: 1 1 stale}
      - {series: 'up{job="leader", cluster="c", instance="only"}', values: 1 1 0x18}
      - {series: 'up{job="leader", cluster="a", instance="another-program"}', values: 0x20}
    alert_rule_test:
      - alertname: LeaderExporterBlind
        eval_time: 4m
        exp_alerts: []
      - alertname: LeaderExporterBlind
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: leader, cluster: a, instance: dead}
            exp_annotations: *blind
          - exp_labels: {severity: warning, job: leader, cluster: b}
            exp_annotations: *blind
          - exp_labels: {severity: warning, job: leader, cluster: c, instance: only}
            exp_annotations: *blind

  - name: a kind that cannot be read
    interval: 1m
    input_series:
      - series: 'kubectl_leader_unreadable{resource="configmaps"}'
        values: 1x20
    alert_rule_test:
      - alertname: LeaderExporterPartlyBlind
        eval_time: 10m
        exp_alerts: []
      - alertname: LeaderExporterPartlyBlind
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: info, resource: configmaps}
            exp_annotations:
              summary: The exporter of leader elections cannot read configmaps
              description: Elections and split brains in locks of that kind go unnoticed. Read its log.
              runbook_url: https://github.com/kubectl-leader/kubectl-leader/blob/main/docs/exporter.md#when-it-cannot-see
