"""The crawl job: flink run -d -py jobs/crawl.py --redis URL --store URL [the flags of `run`]"""

from streamspider import submit_to_cluster

if __name__ == "__main__":
    submit_to_cluster()
