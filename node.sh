# The environment of a cluster node. cluster.yaml has every shell there read it.
export PATH="$HOME/routelab-env/bin:$PATH"
export RAY_AUTH_MODE=token
export RAY_USAGE_STATS_ENABLED=0
# With Ray's newer autoscaler, the workers of an SSH cluster never join.
export RAY_enable_autoscaler_v2=0
# Without these, tasks on a node whose link is cut are never retried.
export RAY_grpc_client_keepalive_time_ms=10000
export RAY_grpc_client_keepalive_timeout_ms=10000
# By default any other program on the node would starve timed runs.
export RAY_worker_niceness=0
# By default a node with Python 3.11.2 cannot join one with 3.11.9.
export RAY_DEFAULT_PYTHON_VERSION_MATCH_LEVEL=minor
