#!/usr/bin/env bash
# Makes every committed record and tuned setting, most important first. It trains only what is
# missing, so it can be stopped and started again. Its arguments go to every command, as in
#
#     results/reproduce.sh --results elsewhere --jobs 16
set -uo pipefail
passed_on=("$@")
failed=0

TABLE_2=erm,ld,ft,dann,cdann,g2dm,coral,groupdro,mixup,irm,selfreg,fish,ewc,cida,drain,tknets,lssae,dda,airl
ADAPTING=darn,direct,direct-lstm,eaml,goat,gradual,gradual-all,gradual-lstm
ADAPTING+=,mdan-dynamic,mdan-last-two,mdan-maxmin,self-training,erm,fish,ft,ld,no-adaptation

bench() {
    tdgbench "$@" ${passed_on[@]+"${passed_on[@]}"} || failed=1
}

tuned_run() {
    local trials=$1 seeds=$2
    shift 2
    bench tune --trials "$trials" "$@"
    bench run --seeds "$seeds" "$@"
}

for data in circle-hard circle; do
    tuned_run 8 5 --methods all --datasets $data
done
for data in gas-sensor weather power-supply electricity; do
    tuned_run 8 3 --methods all --datasets $data
done
tuned_run 3 3 --methods $TABLE_2,forecast --datasets rmnist

bench run --protocol gradual --methods $ADAPTING --datasets rotating-mnist-120 --seeds 3
bench run --protocol gradual --methods $ADAPTING --datasets rotating-mnist-30,rotating-mnist-60 --seeds 1
bench run --protocol leave-one-out --methods erm,dann --datasets rmnist-0-60 --seeds 3
tuned_run 8 5 --protocol eval-s --methods all --datasets circle-hard,circle
bench run --budget paper --methods erm,airl,airl-no-inv,airl-no-lstm,airl-no-trans --datasets circle-hard
exit $failed
