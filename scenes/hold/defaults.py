"""What an engineer would call destructive or irreversible. The language is described in `patterns`."""

_SQL = "psql|pgcli|mysql|mariadb|sqlite3|duckdb|sqlcmd|clickhouse|clickhouse-client"
_SQL += "|cockroach|cqlsh|bq|snowsql|wrangler|turso|prisma"
_DOCKER = "docker|podman|nerdctl|docker-compose|podman-compose"
_CLOUDS = "gcloud|az|doctl|hcloud|eksctl|fly|flyctl|heroku|vercel|netlify|wrangler|firebase|supabase|railway"
_DOWNLOAD = "curl|wget"
_SOURCE_ENDINGS = "py js jsx ts tsx vue go rs java kt swift c h cpp rb php cs css tf"
_OTHER_ENDINGS = "html md json toml yml yaml lock sql"
_OVER_SOURCE = "|".join(f">[!>]*.{ending}" for ending in _SOURCE_ENDINGS.split()) + "|>Makefile|>Dockerfile"
_OVER_OTHERS = "|".join(f">[!>]*.{ending}" for ending in _OTHER_ENDINGS.split())
_OVER_SETTINGS = ">.env|>.env.[!es]*|>[!>]*/.env|>.gitignore|>~/.*|>$HOME/.*"
_UNLESS_SCRATCH = "w/o >/tmp/*|>$TMPDIR*|>/dev/*"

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
    f":|true > | {_UNLESS_SCRATCH}",
    "cat|cp /dev/null | w/o <|>>|>/dev/null",
    f"echo|printf {_OVER_SOURCE}|{_OVER_OTHERS} | {_UNLESS_SCRATCH}",
    f"cat|sed|awk|jq {_OVER_SOURCE}|>package.json | {_UNLESS_SCRATCH}|<<|<<-",
    "cp|mv .env.* .env | w/o -n",
    f"echo|printf|cat {_OVER_SETTINGS}",
)
_GIT = (
    "git push -f|--force*|--mirror|+*",
    "git push -d|--delete|--prune|:*",
    "git reset --hard",
    "git clean -f|--force | w/o -n|--dry-run",
    "git checkout --|.|-f|--force",
    "git checkout *.[a-z]* | w/o -b|-B",
    "git checkout */|HEAD|src|Makefile|Dockerfile|--ours|--theirs|-p|--patch | w/o -b|-B|--detach",
    "git checkout HEAD[~^]*|main|master|develop|origin/*|stash* [!HoO]*/*|src|lib|app|docs|test|tests"
    " | w/o -b|-B|--track|-t",
    f"git checkout {'[0-9a-f]' * 7}* */* | w/o -b|-B",
    "git checkout|switch -B|-C origin/*",
    "git checkout-index -f|--force",
    "git read-tree --reset -u",
    f"git show|cat-file *:* > | {_UNLESS_SCRATCH}",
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
    "pkill|killall|killall5|skill | w/o -0|-l",
    "pgrep|pidof|ps|lsof|netstat|ss | kill | w/o -0",
    "fuser -k|--kill",
    "kill-port|fkill",
    "pm2 kill",
    "kill -9|-KILL|-SIGKILL|-TERM|-- -1",
    "taskkill|taskkill.exe /IM|/im|//IM",
    "tmux kill-server",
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
    "supabase db reset",
)
_SCHEMAS = (
    "prisma|supabase db push | w/o --dry-run",
    "drizzle-kit push|push:*|drop",
    "npm|pnpm|yarn|bun|make db?push*|prisma?push|db?reset*|db?drop*|db?wipe*|db?rollback*",
    "npm|pnpm|yarn|bun|make *migrat*down|*migrat*rollback|*migrat*revert|*migrat*undo*|*migrat*reset",
    "atlas schema apply|clean | w/o --dry-run",
    "typeorm|typeorm-* schema:sync|schema:drop|migration:revert",
    "console doctrine:schema:drop|doctrine:database:drop|doctrine:schema:update|doctrine:fixtures:load"
    " | w/o --dump-sql",
    "alembic|flask downgrade",
    "rails|rake|mix db:rollback*|db:migrate:down|db:migrate:redo|db:migrate:reset|ecto.rollback",
    "artisan|knex|ace migrate:rollback|migrate:down|migration:rollback|migration:fresh|migration:reset",
    "sequelize|sequelize-cli db:migrate:undo*|db:seed:undo*|db:drop",
    "manage.py|django-admin migrate zero|0[0-9][0-9][0-9]*",
    "migrate|goose|dbmate|sql-migrate|node-pg-migrate down|down-to|drop|reset|rollback|redo",
    "diesel|sqlx revert|redo|reset|drop",
    "flyway|liquibase clean|undo|rollback*|dropAll|drop-all",
    "dotnet ef database update 0",
)
_APP_DATA = (
    "pm clear|uninstall",
    "adb uninstall",
    "emulator -wipe-data",
    "fastboot -w|erase|format",
    "simctl erase|delete|uninstall",
    "defaults delete",
    "brew --zap",
    "flatpak --delete-data",
    "snap remove --purge",
    "wsl|wsl.exe --unregister",
    "colima|limactl|multipass delete|purge",
    "wp db reset|drop|clean",
    "wp site empty",
)
_VISIBILITY = (
    "gh|glab repo edit|update --visibility",
    "gh|glab repo|gist create --public",
    "gh|glab repo archive|transfer",
    "gh|glab api private=*|visibility=*|*/transfer",
    "gh api PUT */collaborators/*",
    "curl PATCH|PUT|-XPATCH|-XPUT | w/ private|visibility",
    "npm access public|status=public|grant",
    "aws public-read*|--acl=public-read*|put-bucket-policy|put-bucket-acl",
    "gsutil|gcloud | w/ allUsers|allAuthenticatedUsers",
)
_CUELIGHT = (
    "cuelight pad | w/o --list|--help",
    "cuelight quit|restart|daemon|release|reclaim|emulator|install|uninstall|share | w/o --help|--dry-run",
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
    *_SCHEMAS,
    *_APP_DATA,
    *_VISIBILITY,
    *_CUELIGHT,
    *_CONTAINERS_AND_CLOUDS,
    *_PUBLISHING,
    *_RUNNING_A_DOWNLOAD,
)
