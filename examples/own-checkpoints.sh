#!/bin/sh
# A long calculation that knows nothing of duly: it steps a random number generator. After each round of 1,000
# steps it overwrites its checkpoint, slowly and in place, so a kill at the wrong moment leaves it half written.
#
#   duly run --checkpoint-dir state -- examples/own-checkpoints.sh state ROUNDS [SECONDS_A_ROUND]
set -eu
folder=$1 rounds=$2 pause=${3:-0} round=0 value=1

mkdir -p "$folder"
if [ -e "$folder/checkpoint" ]; then
	{ read -r round && read -r value; } <"$folder/checkpoint"
	echo "resumed at step $((round * 1000))" >&2
fi

while [ "$round" -lt "$rounds" ]; do
	for _ in $(seq 1000); do
		value=$((value * 48271 % 2147483647))
	done
	round=$((round + 1))
	{
		echo "$round"
		sleep 0.3
		echo "$value"
	} >"$folder/checkpoint"
	sleep "$pause"
done
echo "$value"
