"""The HTML report, in Chromium."""

import json
import pickle
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import bonewright
import characters
import dressing
import limbs
import meshes
import muscles
from support import EXAMPLE, played, refusal, run, save_cache

AMPLE = 8 << 20
SOURCE, RESULT, BASELINE = range(3)
MARKUP = '</script><img src=x onerror="window.ran=1"><!-- <script> @DATA@ \u2028 & é 骨'


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"])


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page. It must then raise no error, and ask for nothing but itself."""
    page, file, troubles = browser.new_page(viewport={"width": 900, "height": 900}), tmp_path / "shown.html", []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    page.on("request", lambda request: request.url != file.as_uri() and troubles.append(request.url))

    def opened(html, before=None):
        if before:
            page.add_init_script(before)
        file.write_text(html, encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield opened
    page.close()
    assert troubles == []


def unpacked(page):
    """The frames and the vertices that the page kept, and takes x frames x vertices x 3 in metres."""
    frames, vertices, takes = json.loads(
        page.evaluate("""() => {
            const motion = PLAYER.motion, frames = [...motion.frames];
            const placed = (take, place) =>
                [...motion.positions(take, place)].map((mm, i) => mm + motion.origin(place)[i % 3]);
            const takes = motion.layers.map((_, take) => frames.map((_, place) => placed(take, place)));
            return JSON.stringify([frames, [...motion.vertices], takes]);
        }""")
    )
    return frames, vertices, np.reshape(takes, (len(takes), len(frames), len(vertices), 3)) / 1000


def assert_plays(page, *truths):
    frames, vertices, takes = unpacked(page)
    truths = [truth[frames][:, vertices] for truth in truths]
    assert np.abs(takes[SOURCE] - truths[SOURCE]).max() < 1e-4 * np.ptp(truths[SOURCE], axis=1).max()
    worst = np.abs(truths[RESULT] - truths[SOURCE]).max()
    for take, truth in zip(takes[RESULT:], truths[RESULT:], strict=False):
        assert np.abs((take - takes[SOURCE]) - (truth - truths[SOURCE])).max() < worst / 400 + 2e-6
    return frames, vertices, takes


def panes(page, count=3):
    """What WebGL drew: panes x rows x columns x RGBA."""
    width, levels = page.evaluate("""() => {
        PLAYER.viewer.draw();
        const copy = Object.assign(document.createElement("canvas"), { width: 240, height: 80 }).getContext("2d");
        copy.drawImage(part("canvas"), 0, 0, 240, 80);
        return [240, copy.getImageData(0, 0, 240, 80).data.join()];
    }""")
    return np.array(np.split(np.array(levels.split(","), int).reshape(-1, width, 4), count, axis=1))


def red_share(pane):
    return (pane[..., 0] > pane[..., 2] + 60).sum() / (pane[..., 3] > 0).sum()


def baked_banner(*shape, size=AMPLE, name="Wind"):
    positions, triangles = meshes.banner(*shape)
    problem = bonewright.Problem(positions, triangles, name=name)
    return positions, bonewright.bake(problem, bones=4, quality="fast", preview_bytes=size)


def test_one_run_writes_both_reports_and_the_page_turns_and_plays(show, tmp_path):
    html, figures = tmp_path / "out.html", tmp_path / "out.json"
    run("bake", EXAMPLE, "-o", tmp_path / "out.glb", "--report", html, "--report", figures)
    report, page = json.loads(figures.read_text()), show(html.read_text())
    assert page.inner_text("h1") == "skirt_walk.npz → out.glb"
    assert str(tmp_path) not in html.read_text()
    for name in ("worst_mm", "typical_mm", "rms_mm"):
        shown = [
            float(cell.removesuffix(" mm"))
            for cell in page.locator(f"#{name} .bars > :nth-child(3n)").all_inner_texts()
        ]
        assert shown == pytest.approx([report[name], report["baseline"][name]], rel=0.005)
    assert page.inner_text("#frame") == f"Frame {report['worst_frame']}"
    assert f"vertex {report['worst_vertex']}" in page.inner_text("#captions")
    assert len(page.get_attribute("#chart .worst", "points").split()) == report["frames"]
    assert page.inner_text("#thinned") == ""

    first = panes(page)
    assert all(0.1 < (pane[..., 3] > 0).mean() < 0.9 for pane in first)
    page.select_option("#heat-top", index=0)
    assert red_share(first[2]) < 0.3 < 0.6 < red_share(panes(page)[2])

    page.drag_and_drop("#canvas", "#canvas", source_position={"x": 99, "y": 99}, target_position={"x": 199, "y": 99})
    turned = panes(page)
    assert (turned[SOURCE] != first[SOURCE]).mean() > 0.05
    page.click("#play")
    expect(page.locator("#frame")).not_to_have_text(f"Frame {report['worst_frame']}")
    page.click("#chart", position={"x": 1, "y": 50})
    assert (page.inner_text("#frame"), page.inner_text("#play")) == ("Frame 0", "Play")
    assert (panes(page)[RESULT] != turned[RESULT]).mean() > 0.05
    page.click("#worst")
    assert page.inner_text("#frame") == f"Frame {report['worst_frame']}"


def test_the_page_plays_what_a_bake_a_measure_and_a_comparison_measured(show):
    positions, baked = baked_banner(12, 8, 6)
    result = played(baked.model, 6)
    pulled = bonewright.Problem(bonewright.Pulled(6, positions.__getitem__), name="Wind")
    measured = bonewright.measure(pulled, baked.model, preview_bytes=AMPLE)
    compared = bonewright.compare(pulled, bonewright.Problem(result), preview_bytes=AMPLE)
    for report, triangles in ((baked.report, 154), (measured, 154), (compared, 0)):
        page = show(report.html())
        assert assert_plays(page, positions, result)[2].shape == (2, 6, 96, 3)
        assert page.evaluate("PLAYER.motion.triangles.length") == 3 * triangles
        assert panes(page)[SOURCE].any()


def test_a_bake_on_a_rig_shows_the_new_mesh_on_the_right_clip(show):
    rig = characters.column()
    positions, triangles = characters.skirt(rig, clip="Other")
    problem = bonewright.Problem(positions, triangles, fps=24, name="Other")
    problem.set_rig(rig)
    baked = bonewright.bake(problem, bones=3, preview_bytes=AMPLE)
    result = np.array([baked.model.play("Other", time)[-positions.shape[1] :] for time in characters.TIMES])
    assert_plays(show(baked.report.html()), positions, result)


def test_a_bake_with_targets_shows_its_own_mesh_and_each_option_s_figures(show):
    (positions, triangles), (coarse, faces) = meshes.banner(12, 8, 12), meshes.banner(6, 4, 12)
    problem = bonewright.Problem(positions, triangles)
    problem.add_target("LOD1", coarse[0], faces)
    options = {"max_gap_mm": 3, "bones": 3, "loop": True, "loop_seconds": 0.1, "key_tolerance_mm": 2}
    baked = bonewright.bake(problem, **options, preview_bytes=AMPLE)
    page, report = show(baked.report.html()), baked.report
    assert_plays(page, positions, played(baked.model, 12)[:, -96:])
    for words in ("3 mm is not met", "LOD1", f"{report.unlooped.worst_mm:.3g}", f"{report.bone_keys} of "):
        assert words in page.inner_text("#sections")
    assert page.locator("#sections circle title").count() == len(report.curve)


def test_the_result_is_lit_by_the_normals_that_an_engine_has_and_its_cost_is_shown(show):
    unlike_source = []
    for keys in (0, 6):
        problem = bonewright.Problem(*meshes.wrinkled())
        report = bonewright.bake(problem, bones=6, detail_keys=keys, preview_bytes=AMPLE).report
        page = show(report.html())
        assert f"{report.shading_deg:.1f}" in page.inner_text("#shading_deg")
        assert ("Detail keys bring" in page.inner_text("body")) == (keys == 0)
        assert f"{report.cost.mesh_bytes / 1000:.1f} kB" in page.inner_text("#sections")
        source, result, _ = panes(page)
        on_both = (source[..., 3] == 255) & (result[..., 3] == 255)
        unlike_source.append(1 - np.corrcoef(source[on_both, 1], result[on_both, 1])[0, 1])
    assert unlike_source[1] < 0.5 * unlike_source[0]


def test_a_face_names_its_shapes(show):
    problem = bonewright.Problem(*meshes.banner(12, 8, 4))
    problem.set_shapes(["Smile", "Frown", "Blink"])
    page = show(bonewright.bake(problem, bones=3).report.html())
    page.locator("#scrub").fill("2")
    assert page.inner_text("#frame") == "Shape Frown"
    assert "200 mixes" in page.inner_text("#sections")


def test_a_budget_shows_each_clip_beside_limit_total(show):
    character = limbs.arm([limbs.flex("Mild", 20, 10, 5), limbs.flex("Wide")])
    fitted = bonewright.budget(character, influences=1, preview_bytes=AMPLE)
    page = show(fitted.report.html())
    truths = [np.concatenate([limbs.frames_of(model, clip) for clip in (0, 1)]) for model in (character, fitted.model)]
    takes = assert_plays(page, *truths)[2]
    baseline = limbs.gaps_mm(takes[BASELINE], takes[SOURCE]).max(axis=1)
    assert baseline == pytest.approx(fitted.report.baseline.frame_worst_mm, abs=0.1)

    assert page.locator("#clip").input_value() == "Wide"
    wide = panes(page, 4)
    page.click("#sections >> text=Mild")
    assert page.locator("#clip").input_value() == "Mild"
    assert f"Worst {fitted.report.gaps.frame_worst_mm[:31].max():.3g}" in page.inner_text("#readout")
    assert red_share(panes(page, 4)[3]) < red_share(wide[3])


def test_correctives_show_the_target_the_result_and_plain_skinning(show):
    arm = limbs.arm()
    corrected = bonewright.correct(arm, mixed_poses=10, preview_bytes=AMPLE)
    page = show(corrected.report.html())
    assert_plays(page, limbs.mushed(arm), limbs.frames_of(corrected.model), limbs.frames_of(arm))
    assert "Delta Mush" in page.inner_text("#captions")
    assert "Elbow" in page.inner_text("#sections")

    cost, words = corrected.report.key_cost, page.inner_text("#sections")
    for line in (
        f"Shape keys\n{len(corrected.model.meshes[0].shapes)}",
        f"In the file\n{cost.file_bytes / 1000:.1f} kB",
        f"memory\n{cost.memory_bytes / 1000:.1f} kB",
        f"{cost.mean_active:.1f} on average, and {cost.most_active} at most",
        "Smoothing\n20 iterations",
    ):
        assert line in words
    for name in ("typical", "rms"):
        dots = page.locator(f"#sections circle.{name}").evaluate_all(
            "dots => dots.map(dot => [dot.cx.baseVal.value, dot.cy.baseVal.value, dot.matches('.estimated')])"
        )
        across, down, hollow = np.transpose(dots)
        assert np.corrcoef(across, np.log1p([step.keys for step in cost.curve]))[0, 1] > 0.9999
        assert np.corrcoef(down, [getattr(step, f"{name}_mm") for step in cost.curve])[0, 1] < -0.9999
        assert list(hollow) == [not step.measured for step in cost.curve]


@pytest.mark.parametrize(("kind", "name"), [("clips", "The target's clips"), ("sculpts", "The sculpted poses")])
def test_a_target_is_named_and_a_gap_that_is_zero_throughout_has_no_curve(show, kind, name):
    degrees = [45, 90]
    frames = [muscles.skinned(angle, 0, muscles.bulge() * angle / 90) for angle in degrees]
    frames = np.where(limbs.NORMALS[:, 2:] > 0.9, frames, [muscles.skinned(angle) for angle in degrees])  # under 5%
    arm, target = limbs.arm([muscles.bend("Bent", degrees)]), bonewright.Problem(frames.astype("f4"), name="Bent")
    page = show(bonewright.correct(arm, target=target, target_kind=kind, preview_bytes=AMPLE).report.html())
    assert name in page.inner_text("#captions")
    assert "Smoothing" not in page.inner_text("#sections")
    assert page.locator("#sections .lines").inner_text() == "RMS gap"


@pytest.mark.parametrize("motion", [meshes.unwelded(*meshes.banner(90, 60, 60)), meshes.debris(500, 60)])
def test_a_large_input_is_thinned_round_its_worst_gap_and_says_so(show, motion):
    size, (positions, triangles) = 64 << 10, motion
    baked = bonewright.bake(bonewright.Problem(positions, triangles), bones=4, quality="fast", preview_bytes=size)
    html, gaps = baked.report.html(), baked.report.gaps
    page = show(html)
    assert len(page.text_content("#preview")) <= size
    frames, vertices, _ = assert_plays(page, positions, played(baked.model, 60))
    assert gaps.worst_frame in frames
    assert gaps.worst_vertex in vertices
    note = f"{len(vertices):,} of the {positions.shape[1]:,} vertices on {len(frames)} of the 60 frames"
    assert note in page.inner_text("#thinned")
    assert (panes(page)[SOURCE][..., 3] > 0).mean() > 0.01


def test_a_thinned_surface_keeps_its_area(show):
    positions, baked = baked_banner(90, 60, 2, size=64 << 10)
    page = show(baked.report.html())
    _, vertices, takes = unpacked(page)

    def area(points, triangles):
        a, b, c = points[np.reshape(triangles, (-1, 3)).T]
        return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum()

    assert len(vertices) < positions.shape[1] / 3
    kept = area(takes[SOURCE, 0], page.evaluate("[...PLAYER.motion.triangles]"))
    assert kept == pytest.approx(area(positions[0], meshes.grid(90, 60)[2]), rel=0.08)


def test_many_frames_and_clips_keep_the_worst_of_each_in_a_small_page(show):
    still = np.zeros((2000, 40, 3), "f4") + np.arange(40, dtype="f4")[:, None]
    source, result = (bonewright.Problem(still, name="Still") for _ in range(2))
    for clip in range(1, 21):
        moved = still.copy()
        moved[77 * clip, 5, 0] += clip / 1000
        source.add_clip(still, name=f"Take {clip}")
        result.add_clip(moved, name=f"Take {clip}")
    html = bonewright.compare(source, result, preview_bytes=64 << 10).html()
    assert len(html) < 300_000
    page = show(html)
    assert set(page.evaluate("[...PLAYER.motion.frames]")) >= {2077 * clip for clip in range(1, 21)}
    assert "largest of 3 frames" in page.inner_text("#thinned")
    page.select_option("#clip", "Take 7")
    assert (page.inner_text("#frame"), page.inner_text("#readout .worst")) == ("Frame 539", "Worst 7.00 mm")
    assert "only the worst frame" in page.inner_text("#stage-message")


def test_names_stay_text(show):
    report = baked_banner(12, 8, 3, name=MARKUP)[1].report
    gaps = {"worst_mm": 71.5, "typical_mm": 2, "rms_mm": 1}
    fields = json.loads(report.json) | {
        **{name: [MARKUP] for name in ("notes", "rig_bones", "removed_bones", "helper_bones")},
        "joints": [{"name": MARKUP, "node": 1, "gap_mm": 1, "keys": 1}],
        "targets": [{"name": MARKUP, "vertices": 1234, **gaps}],
        "mixes": {"count": 200, "worst_mix": [{"shape": MARKUP, "amount": 1}], **gaps},
    }
    page = show(report.html(MARKUP, json=json.dumps(fields)))
    sections = page.text_content("#sections")
    assert page.text_content("h1") == page.text_content("#clip") == page.text_content("#notes") == MARKUP
    assert sections.count(MARKUP) == 6
    assert (page.locator("img").count(), page.evaluate("window.ran")) == (0, None)


def test_a_garments_section_says_how_far_to_trust_its_driver(show):
    report = dressing.dressed(dressing.body(), ["Sway", "Lean"]).report
    garment, words = report.garment, show(report.html()).inner_text("#sections")
    assert f"Expect an RMS gap of about {garment.expected_rms_mm:#.3g} mm" in words
    assert f"{garment.inside_pct:.2f}% of the vertices are inside the body" in words
    assert all(f"{clip.name}\t{clip.novelty:.2f}" in words for clip in garment.others)
    assert all(f"{clip.name}\t{clip.driven_rms_mm:#.3g} mm" in words for clip in garment.simulated)


@pytest.mark.parametrize(
    ("size", "before", "words"),
    [(0, None, "without a preview"), (AMPLE, "HTMLCanvasElement.prototype.getContext = () => null", "no WebGL")],
)
def test_the_figures_need_neither_a_preview_nor_webgl(show, size, before, words):
    report = baked_banner(12, 8, 6, size=size)[1].report
    page = show(report.html(), before)
    assert words in page.inner_text("#stage-message")
    assert f"{report.gaps.worst_mm:.3g}" in page.inner_text("#worst_mm")
    page.locator("#scrub").fill("2")
    assert f"Worst {report.gaps.frame_worst_mm[2]:.3g}" in page.inner_text("#readout")


def test_z_up_draws_a_turned_mesh_as_y_up_draws_the_original(show):
    positions, triangles = meshes.banner(12, 8, 2)
    pictures = []
    for up, frames in (("y", positions), ("z", (positions[..., [0, 2, 1]] * [1, -1, 1]).astype("f4"))):
        report = bonewright.compare(*[bonewright.Problem(frames, triangles)] * 2, preview_bytes=AMPLE)
        pictures.append(panes(show(report.html(up=up))))
    assert pictures[0].any()
    assert np.abs(pictures[0] - pictures[1]).mean() < 0.1


def test_bad_requests_for_a_page_are_refused(tmp_path):
    source = save_cache(tmp_path / "in.npz", *meshes.banner(12, 8, 3))
    assert "two .json" in refusal(source, "--report", tmp_path / "other.json")
    assert ".html" in refusal(source, "--report", tmp_path / "out.pdf")
    assert "--preview-size needs --report" in refusal(source, "--preview-size", "1M")
    assert "65536" in refusal(source, "--report", tmp_path / "out.html", "--preview-size", "1K")

    report = baked_banner(12, 8, 3)[1].report
    for text, words in (("{", "not JSON"), ("[]", "clips"), (report.json.replace("frame_worst", "x"), "frame_worst")):
        with pytest.raises(bonewright.InputError, match=words):
            report.html(json=text)
    copy = pickle.loads(pickle.dumps(report))
    assert copy.json == report.json
    with pytest.raises(bonewright.Error, match="pickled"):
        copy.html()


@pytest.mark.parametrize("scale", [1e-4, 1e6])
def test_the_charts_labels_are_whole_for_gaps_of_any_size(show, scale):
    positions, triangles = meshes.banner(12, 6)
    page = show(bonewright.bake(bonewright.Problem(scale * positions, triangles), bones=2).report.html())
    starts = page.evaluate("[...document.querySelectorAll('svg text')].map((label) => label.getBBox().x)")
    assert min(starts) >= 0
