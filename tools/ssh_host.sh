#!/bin/sh
# The first process of one host of ssh_fleet.py. It starts in the node's folder, in new mount and pid namespaces.
set -eu
[ $$ = 1 ] || { echo "only ssh_fleet.py runs this" >&2; exit 1; }

mkdir -p dev/pts dev/shm opt run/sshd run/root run/deploy usr/local
chown 2000:2000 run/deploy
for name in null zero random urandom tty; do
    touch "dev/$name"
    mount -n --bind "/dev/$name" "dev/$name"
done
mount -n -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd
cp /etc/ld.so.cache /etc/os-release etc/

for name in dev opt run sys usr/local etc; do
    mount -n --no-canonicalize --rbind "$name" "/$name"
done
mount -n -t tmpfs tmpfs /var/log
cd /
exec /usr/sbin/sshd -D -e -f /etc/sshd_config
