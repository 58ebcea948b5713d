"""What an engineer would call destructive or irreversible. The language is described in `patterns`."""

_SQL = "psql|pgcli|mysql|mariadb|sqlite3|duckdb|sqlcmd|clickhouse|clickhouse-client"
_SQL += "|cockroach|cqlsh|bq|snowsql|wrangler|turso|prisma"
_DOCKER = "docker|podman|nerdctl|docker-compose|podman-compose"
_CLOUDS = "gcloud|az|doctl|hcloud|eksctl|fly|flyctl|heroku|vercel|netlify|wrangler|firebase|supabase|railway"
_DOWNLOAD = "curl|wget"

_FILES = (
    "rm -r|-R|--recursive",
    "rm *[*]*",
    "find -delet[e]",
    "find -exec|-execdir rm",
    "xargs|parallel|fd rm",
    "rimraf|shred|srm",
    "truncate -s|-s*|--size",
    "rsync --delete*|--remove-source-files | w/o -n|--dry-run",
    "chmod|chown|chgrp -R|--recursive",
    "python|python3 | w/ shutil.rmtree",
    "node | w/ rmSync",
)
_GIT = (
    "git push -f|--force*|--mirror|+*",
    "git push -d|--delete|--prune|:*",
    "git reset --hard",
    "git clean -f|--force | w/o -n|--dry-run",
    "git checkout --|.|-f|--force",
    "git checkout *.[a-z]* | w/o -b|-B",
    "git switch -f|--force|--discard-changes",
    "git restore | w/o --staged|-S",
    "git restore --worktree|-W",
    "git rm -f|--force",
    "git stash drop|clear",
    "git branch -D",
    "git branch -d|--delete -f|--force",
    "git worktree remove -f|--force",
    "git reflog expire|delete",
    "git gc --prune",
    "git update-ref -d",
    "git filter-branch|filter-repo",
)
_SYSTEM = (
    "sudo|doas",
    "su|pkexec",
    "shutdown|reboot|poweroff",
    "crontab -r",
    "dd of=* | w/o of=/dev/null",
    "cat|echo|pv|zcat|xzcat >/dev/sd*|>/dev/nvme*|>/dev/disk*|>/dev/mmcblk*",
    "mkfs|mkfs.*|mke2fs|mkswap|wipefs|blkdiscard|lvremove|vgremove|pvremove",
    "fdisk|sfdisk|sgdisk|parted | w/o -l|--list|print",
    "diskutil erase*|partitionDisk|zeroDisk|secureErase|delete*",
    "zfs|zpool destroy|rollback",
    "cryptsetup luksFormat|erase",
)
_DATABASES = (
    f"{_SQL} | w/ drop table|database|schema|column|view|index|user|role|owned|keyspace",
    f"{_SQL} | w/ delete from",
    f"{_SQL} | w/ truncate",
    f"{_SQL} | w/ update | w/ set",
    "dropdb|dropuser",
    "mysqladmin drop",
    "pg_restore -c|--clean",
    "redis-cli|valkey-cli | w/ flushall|flushdb|del",
    "mongo|mongosh | w/ dropDatabase|drop|deleteMany",
    "mongorestore --drop",
    "prisma reset|--force-reset|--accept-data-loss",
    "rails|rake|mix db:drop*|db:reset|db:purge|db:schema:load|ecto.drop|ecto.reset",
    "artisan migrate:fresh|migrate:reset|migrate:refresh|db:wipe",
    "manage.py|django-admin flush|reset_db",
    "dotnet database drop",
    "alembic downgrade",
    "supabase db reset",
)
_CONTAINERS_AND_CLOUDS = (
    f"{_DOCKER} rm|rmi|prune | w/o exec|run",
    "podman system|machine reset",
    f"{_DOCKER} down -v|--volumes|--rmi",
    "kubectl|oc delete|drain | w/o --dry-run|--dry-run=client|--dry-run=server|can-i",
    "helm uninstall|delete",
    "kind|minikube|k3d|vagrant delete|destroy",
    "terraform|tofu|terragrunt destroy|apply",
    "terraform|tofu state rm",
    "pulumi destroy|up",
    "cdk|sam|serverless|sls destroy|delete|remove",
    "aws delete-*|terminate-*|deregister-*|purge-*|batch-delete-*|schedule-key-deletion | w/o help",
    "aws s3 rm|rb|--delete | w/o --dryrun",
    f"{_CLOUDS} delete|destroy|rm|remove|*:delete|*:destroy|pg:reset",
    "gsutil|bq rm|rb",
    "rclone delete|purge|sync | w/o -n|--dry-run",
    "gh|glab delete",
    "gh api DELETE",
    "curl -X|--request DELETE",
    "curl -XDELETE*",
)
_PUBLISHING = (
    "npm|pnpm|yarn|bun|lerna|cargo|poetry|uv|hatch|flit|pdm|vsce|changeset publish|unpublish|yank|deprecate"
    " | w/o --dry-run",
    "twine upload",
    "gem|nuget push|yank",
    "mvn|mvnw|gradle|gradlew deploy|publish",
    f"{_DOCKER} push|--push",
    "gh release create",
    "gh pr merge",
    "vercel|netlify --prod",
    "fly|flyctl|firebase|wrangler|gcloud|cdk|sam|serverless|sls deploy | w/o --dry-run",
)
_RUNNING_A_DOWNLOAD = (
    f"{_DOWNLOAD} | sh|bash|zsh|dash|ksh|fish",
    f"{_DOWNLOAD} | eval|source",
    f"{_DOWNLOAD} | python|python3|node|ruby|perl|php | w/o -c|-m|-e|-p|-r|-ne|-pe|*.py|*.js",
)

DEFAULT_PATTERNS: tuple[str, ...] = (
    *_FILES,
    *_GIT,
    *_SYSTEM,
    *_DATABASES,
    *_CONTAINERS_AND_CLOUDS,
    *_PUBLISHING,
    *_RUNNING_A_DOWNLOAD,
)
