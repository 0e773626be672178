set(braid $<TARGET_FILE:braid-command>)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(sim ${braid} sim ${here}/two_streams.toml)
set(no_gpu ${CMAKE_COMMAND} -E env CUDA_VISIBLE_DEVICES=-1)

braid_expect(Sim.PrintsTheTitleAndTheSteps 0 "H100.*Two streams.*blur" ${sim})
braid_expect(Sim.AsJson 0 "total_us.: ?[12][0-9][0-9][0-9][.,].*name.: ?.blur.*stream.: ?.s0" ${sim} --json)
braid_expect(Sim.TakesTheFileAfterAList 0 "Two streams" ${braid} sim --queues 1,8 ${here}/two_streams.toml)
braid_expect(Sim.LabelsVariantsWithWhatDiffers 0
             "\"1 queue, depth-first\".*\"1 queue, breadth-first\".*\"8 queues, depth-first\".*\"8 queues, breadth-first\""
             ${sim} --json --gpu h200 --queues 1,8,8 --order depth-first,breadth-first)
braid_expect(Sim.ComparesGpusEnginesAndTheUnit 0 "A100, 0 engines, GMU on.*H200, 1 engine, GMU off"
             ${sim} --gpu a100,H200 --engines 0,1 --gmu on,off)
braid_expect(Sim.ReadsAProfile 0 "total_us.: ?2[0-9][0-9][0-9][0-9][.,]" ${sim} --json --gpu ${here}/slow_link.toml)
braid_expect(Sim.ShowsEveryView 0 "[Ee]ngine.*SM.*[Ww]arp" ${sim} --view all --width 80)
braid_expect(Sim.ListsTheGpus 0 "fermi Fermi-like 2.0 14 1 2 not measured.*h200 H200 9.0 132" ${braid} sim --list-gpus)
braid_expect(Sim.ListsTheGpusAsJson 0 "^{.gpus.:.*id.: .fermi., .compute_capability.: .2.0.,.*}, {.id.: .h200.*sm_count.: 132,.*} $"
             ${braid} sim --list-gpus --json)
add_test(NAME Sim.WritesFilesSafely COMMAND sh ${here}/files.sh ${braid} ${here}/two_streams.toml)
add_test(NAME Sim.WritesItsPageThrough COMMAND sh ${here}/channels.sh ${sim} --html)
add_test(NAME Sim.WritesItsTraceThrough COMMAND sh ${here}/channels.sh ${sim} --perfetto)

braid_expect(Sim.NeedsAFile 2 "braid sim FILE" ${braid} sim)
braid_expect(Sim.OfAMissingFile 2 "cannot read .*absent.toml.*No such file" ${braid} sim absent.toml)
braid_expect(Sim.OfAMisspeltStream 2 "misspelt.toml:2: unknown stream .cpoy.. the nearest is .copy" ${braid} sim ${here}/misspelt.toml)
braid_expect(Sim.OfAnUnknownGpu 2 "unknown GPU .kepplr.. the nearest is .kepler" ${sim} --gpu kepplr)
braid_expect(Sim.OfAGpuTooSmall 2 "two_streams.toml:9: this block fits no SM of .T4.*65536" ${sim} --gpu h100,t4)
braid_expect(Sim.OfTooManyQueues 2 "queues is .33.*from 1 to 32" ${sim} --queues 8,33)
braid_expect(Sim.OfAnUnknownOrder 2 "nearest is .breadth-first" ${sim} --order breadth)
braid_expect(Sim.OfAnUnknownView 2 "nearest is .warps" ${sim} --view warp)
braid_expect(Sim.OfTooNarrowAWidth 2 "width is 5.*from 40" ${sim} --width 5)
braid_expect(Sim.OfTooManyVariants 2 "more than 16 variants" ${sim} --queues 1,2,4,8,16,32 --engines 0,1,2)

braid_expect(Sim.OnGpuNeedsAGpu 2 "no (driver|GPU|CUDA toolkit)" ${no_gpu} ${sim} --on-gpu)
braid_expect(Sim.OnGpuNotesWhatCannotRun 2 "GMU off. is not run.*no (driver|GPU|CUDA toolkit)"
             ${no_gpu} ${sim} --on-gpu --gmu off,on)
braid_expect(Sim.OnGpuNeedsSomethingToRun 2 "nothing to run.*copy engines" ${sim} --on-gpu --engines 0)
braid_expect(Measure.NeedsAGpu 2 "no (driver|GPU|CUDA toolkit)" ${no_gpu} ${braid} device --measure)
braid_expect(Measure.ChecksItsOutputFirst 2 "cannot write .absent/gpu.toml" ${braid} device --measure --output absent/gpu.toml)
braid_expect(Measure.OfANegativeDevice 2 "--device is -1.*at least 0" ${braid} device --measure --device=-1)
braid_expect(Measure.OwnsTheOutputFlag 2 "output requires --measure" ${braid} device --output gpu.toml)

set(explain ${braid} explain ${here}/launch_bound.json)
braid_expect(Explain.OpensWithTheVerdict 0 "^1.51 ms, 89% of it waiting for launches. As a CUDA graph.*scale" ${explain})
braid_expect(Explain.AsJson 0 "kernels.: 16,.*busy_us.: 160, .span_us.: 1510,.*id.: .use-graph" ${explain} --json)
braid_expect(Explain.SelectsAStep 0 "kernels.: 4," ${explain} --json --step 2 --device 0)
braid_expect(Explain.SelectsARange 0 "range .last.: 4 kernels" ${explain} --range last)
braid_expect(Explain.SelectsAWindow 0 "kernels.: 3," ${explain} --json --from 50us --to 0.35ms)
braid_expect(Explain.OfAnEmptyWindow 0 "No GPU work in this part" ${explain} --from 1.5s)
braid_expect(Explain.OfNoGpuWork 0 "^No GPU work in this trace" ${braid} explain ${here}/host_only.json --fail-above 0)
braid_expect(Explain.OfNoGpuWorkAsJson 0 "^{.kernels.: 0,.*span_us.: 0,.*} $" ${braid} explain ${here}/host_only.json --json)
braid_expect(Explain.FailsAboveAGain 1 "CUDA graph.*would gain [0-9]+% of the span.*allows 10%" ${explain} --fail-above 10)
braid_expect(Explain.PassesBelowAGain 0 "CUDA graph" ${explain} --fail-above 99%)
add_test(NAME Explain.WritesItsPageSafely COMMAND sh ${here}/page.sh ${braid} ${here}/launch_bound.json)
add_test(NAME Explain.WritesItsPageThrough COMMAND sh ${here}/channels.sh ${explain} --html)

braid_expect(Explain.NeedsAFile 2 "files is required" ${braid} explain)
braid_expect(Explain.OfAMissingFile 2 "absent.json.*No such file" ${braid} explain absent.json)
braid_expect(Explain.OfAFileThatIsNoTrace 2 "^braid: .*two_streams.toml" ${braid} explain ${here}/two_streams.toml)
braid_expect(Explain.OfAnUnknownRange 2 "first.*last" ${explain} --range first)
braid_expect(Explain.OfAnUnknownStep 2 "step 9" ${explain} --step 9)
braid_expect(Explain.OfAnUnknownDevice 2 "(device|GPU) 3" ${explain} --device 3)
braid_expect(Explain.OfATimeWithNoUnit 2 "--from: give a time with its unit" ${explain} --from 20)
braid_expect(Explain.OfAWindowThatEndsFirst 2 "--to must be later than --from" ${explain} --from 2ms --to 300us)
braid_expect(Explain.OfAShareThatIsNone 2 "percentage from 0 to 100" ${explain} --fail-above nan)
braid_expect(Record.NeedsAProgram 2 "A program.*is required" ${braid} record -o out.json.gz)
braid_expect(Record.OfADelayWithNoUnit 2 "--delay: give a time with its unit" ${braid} record --delay 2 true)

set(formats ${PROJECT_SOURCE_DIR}/tests/formats)
braid_expect(Formats.RecordingOneOpens 0 "^{.kernels.: 40, .copies.: 80, .memsets.: 0, .streams.: 4, .busy_us.: 12322.078,.*source.: .braid., .dropped.: 0"
             ${braid} explain ${formats}/recording-1.json.gz --json)

add_test(NAME Docs.TimelinesAreCurrent
         COMMAND ${PROJECT_SOURCE_DIR}/scripts/draw-timelines ${braid} ${PROJECT_SOURCE_DIR}/docs/classic-cases.md --check)
