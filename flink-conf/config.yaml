# A standalone Flink cluster for streamspider. Point FLINK_CONF_DIR at this folder.

# Flink has no login: whoever reaches its ports can run code. Its own ports are on loopback here,
# but each slot that runs Python opens more on all interfaces, whatever is set below. So a firewall
# is needed even on one machine: see docs/deployment.md.
#
# For several machines, set the two addresses to the JobManager's host, each taskmanager.host to
# its own, and the bind settings to an interface of a private network.
jobmanager.rpc.address: localhost
rest.address: localhost
taskmanager.host: localhost
jobmanager.bind-host: localhost
taskmanager.bind-host: localhost
rest.bind-address: localhost

rest.port: 8081
jobmanager.rpc.port: 6123
blob.server.port: 6124
# Ranges, so that a machine can run several TaskManagers.
taskmanager.rpc.port: 6130-6139
taskmanager.data.bind-port: 6140-6149
metrics.internal.query-service.port: 6150-6169
web.submit.enable: false
# Flink's own * lets any web page in an operator's browser use the REST API.
web.access-control-allow-origin: none

# One slot is one Python worker: give a TaskManager as many slots as its machine has cores.
taskmanager.numberOfTaskSlots: 1
parallelism.default: 1

# Pages never enter the JVM. Workers use memory of their own, beyond these sizes.
jobmanager.memory.process.size: 1024m
taskmanager.memory.process.size: 1280m

# Without a folder, Flink keeps checkpoints in the JobManager and refuses a state over 5 MB. For
# stream jobs with more state than that, set a folder that all machines share:
# execution.checkpointing.dir: file:///mnt/shared/checkpoints
execution.checkpointing.interval: 10 s
execution.checkpointing.timeout: 2 min
execution.checkpointing.tolerable-failed-checkpoints: 2

# No restart strategy is set here. The crawl job restarts for ever, and a stream job ends once it
# keeps failing. Only the worker that failed is restarted.
jobmanager.execution.failover-strategy: region

# Notice a lost TaskManager within seconds. Raise the timeout on a network that stalls.
heartbeat.interval: 2 s
heartbeat.timeout: 8 s
# A TaskManager waits for its JobManager for as long as Flink allows, not five minutes.
taskmanager.registration.timeout: 200 d
# And a job waits for a TaskManager to return. Past this age, five minutes by default, a cluster
# fails a job at once for want of a slot, which uses up a stream job's restarts in seconds.
resourcemanager.standalone.start-up-time: 200 d

# Flink needs these on Java 17 and later.
env.java.opts.all: >-
  --add-exports=java.rmi/sun.rmi.registry=ALL-UNNAMED
  --add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED
  --add-opens=java.base/java.io=ALL-UNNAMED
  --add-opens=java.base/java.lang=ALL-UNNAMED
  --add-opens=java.base/java.lang.reflect=ALL-UNNAMED
  --add-opens=java.base/java.net=ALL-UNNAMED
  --add-opens=java.base/java.nio=ALL-UNNAMED
  --add-opens=java.base/java.text=ALL-UNNAMED
  --add-opens=java.base/java.time=ALL-UNNAMED
  --add-opens=java.base/java.util=ALL-UNNAMED
  --add-opens=java.base/java.util.concurrent=ALL-UNNAMED
  --add-opens=java.base/java.util.concurrent.atomic=ALL-UNNAMED
  --add-opens=java.base/java.util.concurrent.locks=ALL-UNNAMED
  --add-opens=java.base/sun.nio.ch=ALL-UNNAMED
