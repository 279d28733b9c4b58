#!lua flags=no-cluster
-- Keeps the spider code in ARGV[2] for a task that is about to be submitted.
-- In: {digest, user: its id, with the round mark if it repeats, grace: ms that submitting may take}
--@include base
call('HSETNX', TaskKey.CODE, args.digest, ARGV[2])
call('ZADD', TaskKey.CODE_USERS .. args.digest, now + args.grace, args.user)
