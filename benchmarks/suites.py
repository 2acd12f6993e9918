"""What races what. A suite yields a title and its contenders, the one under test first."""

from functools import partial

from benchmarks import cases


def _label(shape):
    return "×".join(map(str, shape))


def _plain(setup):
    """Return the stated baseline, and the same with our allocator setting to show its share."""
    plain = partial(setup, plain=True)
    return {"plain form": partial(cases.default_allocator, plain), "plain form, tuned": plain}


def layer(options, folder):
    for backward in (False, True):
        for shape in ((1, 32, 256, 256), (4, 64, 128, 128), (2, 48, 107, 159), (8, 16, 48, 48)):
            setup = partial(cases.layer, shape, options.device, backward=backward)
            passes = "forward and backward" if backward else "forward"
            ours = {"channels-last": partial(setup, channels_last=True), "default layout": setup}
            yield f"WTConv2d {passes}, {_label(shape)}", ours | _plain(setup)


def inference(options, folder):
    for shape in ((512, 512), (213, 317), (768, 1024)):
        contenders = {
            f"{size} Detector": partial(cases.detector, size, shape, options.device, folder)
            for size in ("default", "paper")
        }
        contenders |= _plain(partial(cases.forward, "paper", (1, 1, *shape), options.device))
        for factory in options.peer:
            peer = partial(cases.outside_model, factory, shape, options.device)
            contenders |= {factory: peer, f"{factory}, tuned": partial(peer, tuned=True)}
        yield f"One frame of {_label(shape)}", contenders
    if options.device == "cuda":
        batched = partial(cases.forward, "paper", (32, 1, 512, 512), "cuda")
        contenders = {"AMP": partial(batched, amp=True), "float32": batched}
        yield "Paper model, 32 frames of 512×512", contenders | _plain(batched)


def training(options, folder):
    scenes = cases.write_scenes(folder, 40, (256, 320))
    step = partial(cases.training_step, "paper", scenes, 1)
    yield "Training step, paper's recipe", {"ours": step} | _plain(step)
    step = partial(cases.training_step, "slim", scenes, 5)
    ours = {"ours": step, "model and optimiser alone": partial(cases.bare_step, "slim", scenes, 5)}
    yield "Training step, slim", ours | _plain(step)


def validation(options, folder):
    run = partial(cases.validation, "slim", cases.write_scenes(folder, 20, (213, 317)))
    yield "Validation, slim, 20 frames of 213×317", {"ours": run} | _plain(run)


def scoring(options, folder):
    for count, shape in ((20, (512, 512)), (20, (213, 317)), (4, (1024, 1280))):
        peer = partial(cases.peer_metric, count, shape)
        yield (
            f"Scoring {count} frames of {_label(shape)}",
            {
                "ISTDMetric": partial(cases.metric, count, shape),
                "pyirstdmetrics": partial(peer, curves=True),
                "pyirstdmetrics, no curves": partial(peer, curves=False),
            },
        )
    scenes = cases.write_scenes(folder, 20, (512, 512))
    yield (
        "Scoring a folder of 20 frames of 512×512",
        {
            "score": partial(cases.command, "score", scenes / "predictions", scenes / "masks"),
            "pyirstdmetrics": partial(cases.peer_on_folder, scenes),
        },
    )


def detect(options, folder):
    for count, shape in ((30, (512, 512)), (60, (256, 320))):
        scenes = cases.write_scenes(folder / str(count), count, shape)
        run = partial(cases.detect_command, "default", scenes, options.device)
        yield (
            f"detect, {count} frames of {_label(shape)}",
            {
                "Detector on arrays": partial(cases.detector_on_frames, scenes, options.device),
                "detect": run,
                "detect --no-overlays": partial(run, "--no-overlays"),
            },
        )


def scaling(options, folder):
    shapes = (405, 405), (1280, 1281)
    for size in ("paper", "default"):
        run = partial(cases.detector, size, device=options.device, folder=folder)
        yield f"Ten times the pixels, {size} Detector", {_label(s): partial(run, s) for s in shapes}
    yield (
        "Ten times the pixels, ISTDMetric",
        {_label(s): partial(cases.metric, 8, s) for s in shapes},
    )
    sets = {f"{n} frames": cases.write_scenes(folder / str(n), n, (256, 256)) for n in (20, 200)}
    yield (
        "Ten times the frames, score",
        {
            name: partial(cases.command, "score", scenes / "predictions", scenes / "masks")
            for name, scenes in sets.items()
        },
    )
    yield (
        "Ten times the frames, detect",
        {
            name: partial(cases.detect_command, "default", scenes, options.device)
            for name, scenes in sets.items()
        },
    )


SUITES = {
    suite.__name__: suite
    for suite in (layer, inference, training, validation, scoring, detect, scaling)
}
