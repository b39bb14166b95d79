"""Other trackers' files, written here from their documented conventions."""

import av
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import foa_pgm as foa
from foa_pgm.data.faces import HEAD, PLACE
from foa_pgm.io.formats.pyfeat import read_pyfeat
from foa_pgm.io.sources import PoseSource

ALONE = foa.Scene(
    participants={"Ann": {"position": [0, 0, 1.2], "facing": 30}},
    targets={"box": {"position": [1, 0, 1]}},
)
ROW = foa.Scene(
    participants={
        n: {"position": [x, 2, 1.2], "facing": -90} for n, x in zip("ABC", (-0.7, 0, 0.7))
    },
    cameras={"main": {"position": [0, 0, 1.2], "facing": 90}},
)
TIMES = np.arange(50) / 10


def openface(pitch=0.0, yaw=0.0, x=0.0, face=0, **more):
    columns = {"frame": np.arange(50) + 1, "face_id": face, "timestamp": TIMES}
    columns |= {"confidence": 0.98, "success": 1, "pose_Tx": 1000 * x, "pose_Ty": 0}
    columns |= {"pose_Tz": 2000, "pose_Rx": np.radians(pitch), "pose_Ry": np.radians(yaw)}
    return pd.DataFrame(columns | {"pose_Rz": 0.3, "AU01_r": "unused"} | more)


def read(table, tmp_path, scene=ALONE, name="pose.csv", **settings):
    (tmp_path / name).write_text(table if isinstance(table, str) else table.to_csv(index=False))
    settings = {f"pose.{key}": value for key, value in settings.items()}
    return foa.read_meeting(scene=scene, pose=tmp_path / name, settings=settings)


def middle(meeting, *names):
    return np.squeeze([meeting[name].median("time").values for name in names])


def test_openface_signs_with_or_without_spaces_in_the_header(tmp_path):
    text = openface(yaw=20, gaze_angle_x=np.radians(30), gaze_angle_y=0.0).to_csv(index=False)
    for spelled in (text, text.replace(",", ", ")):
        # Positive yaw is the subject's right, and positive gaze their left.
        assert middle(read(spelled, tmp_path), "pan", "gaze_pan") == pytest.approx([-20, 30])
    down = openface(pitch=10, gaze_angle_x=0.0, gaze_angle_y=np.radians(5))
    assert middle(read(down, tmp_path), "tilt", "gaze_tilt") == pytest.approx([-10, -5])


def test_openface_1_has_gaze_vectors_and_no_ids(tmp_path):
    eyes = {f"gaze_{e}_{axis}": v for e in "01" for axis, v in zip("xyz", (0.5, 0, -0.866))}
    meeting = read(openface(**eyes).drop(columns="face_id"), tmp_path)
    assert middle(meeting, "gaze_pan") == pytest.approx(30, abs=0.01)


def test_failed_doubted_and_zero_frames_are_missing(tmp_path):
    table = openface(yaw=20)
    table.loc[:9, "success"], table.loc[10:19, "confidence"] = 0, 0.6
    table.loc[20:29, "pose_Tx":"pose_Rz"] = 0
    pan = read(table, tmp_path).pan
    assert pan.sel(time=slice(2.9)).isnull().all() and pan.sel(time=slice(3, None)).notnull().all()


def test_decimal_commas_between_commas_are_explained(tmp_path):
    with pytest.raises(foa.InputError, match=r"line 2: more cells.*decimal commas"):
        read(openface(yaw=20).to_csv(index=False).replace(".", ","), tmp_path)


def test_openface_on_images_needs_a_rate(tmp_path):
    with pytest.raises(foa.InputError, match=r"timestamps are all 0.*pose\.rate"):
        read(openface(timestamp=0), tmp_path)
    assert read(openface(timestamp=0), tmp_path, rate=25).end[-1] == 2


def test_openface_files_with_no_pose_are_explained(tmp_path):
    with pytest.raises(foa.InputError, match=r"no head pose.*with -pose"):
        read(openface().filter(regex="^(?!pose)"), tmp_path)
    third = "timestamp,image_path,face_id,face_detection,gaze_yaw,gaze_pitch\n1,a.jpg,0,x,0.1,0\n"
    with pytest.raises(foa.InputError, match="OpenFace 3"):
        read(third, tmp_path)


def test_a_leap_to_another_face_is_left_out(tmp_path):
    table = openface(yaw=20)
    table.loc[20:23, ["pose_Tx", "pose_Ry"]] = 1200, -0.5
    with pytest.warns(foa.FoaWarning, match="4 of 50 faces"):
        pan = read(table, tmp_path).pan
    assert pan.max() == pytest.approx(-20) and pan.sel(time=slice(2.05, 2.3)).isnull().all()


def test_frames_that_a_trimmed_video_hides_are_not_counted(tmp_path):
    with av.open(tmp_path / "cut.mp4", "w") as video:
        stream = video.add_stream("mpeg4", 10, width=32, height=32, gop_size=100)
        for number in range(70):
            frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
            for packet in stream.encode(frame):
                packet.pts = packet.dts = number - 20  # As a cut without encoding leaves them.
                video.mux(packet)
    meeting = read(openface(yaw=20), tmp_path, video=tmp_path / "cut.mp4")
    assert (meeting.time[0], meeting.end[-1]) == (0, 5)


def crowd():
    random = np.random.default_rng(0)
    faces = [openface(yaw=yaw, x=x) for yaw, x in zip((10, 20, 30), (-0.7, 0, 0.7))]
    faces[2].loc[30:, "pose_Tx"] += 450  # C leans far out.
    table = pd.concat(faces).sort_values("frame", kind="stable")
    table["pose_Tz"] += random.normal(0, 100, len(table)).round().astype(int)
    return table.assign(face_id=np.concatenate([random.permutation(3) for _ in TIMES]))


def test_unstable_ids_are_told_by_seat_and_reported(tmp_path):
    with pytest.warns(foa.FoaWarning, match="ids changed seats"):
        meeting = read(crowd(), tmp_path, ROW)
    np.testing.assert_allclose(meeting.pan, np.broadcast_to([-10, -20, -30], meeting.pan.shape))
    with pytest.raises(foa.InputError, match="must place its camera"):
        read(crowd(), tmp_path, ROW.model_copy(update={"cameras": {}}))


def test_a_scene_is_inferred_from_head_positions(run, tmp_path):
    crowd().to_csv(tmp_path / "pose.csv", index=False)
    status, printed = run("decode", tmp_path, "-o", tmp_path / "out")
    assert status == 0 and "was inferred" in printed and "3 people" in printed
    assert run("init", tmp_path, "--pose", tmp_path / "pose.csv")[0] == 0
    seats = [one.position for one in foa.read_scene(tmp_path / "scene.yaml").participants.values()]
    np.testing.assert_allclose(seats, [[-0.7, 2, 1.2], [0, 2, 1.2], [0.7, 2, 1.2]], atol=0.15)


def test_a_file_for_each_person_with_its_own_clock(tmp_path):
    (tmp_path / "pose").mkdir()
    for name, yaw in zip("ABC", (10, 20, 30)):
        openface(yaw=yaw).to_csv(tmp_path / "pose" / f"cam_{name}.csv", index=False)
    scene = ROW.model_copy(update={"cameras": {}})
    assert middle(foa.read_meeting(tmp_path, scene=scene), "pan") == pytest.approx([-10, -20, -30])
    (tmp_path / "sources.yaml").write_text(
        "pose:\n- {file: pose/cam_A.csv, person: C, offset: 4}\n"
        "- {file: pose/cam_C.csv, person: A}\n- pose/cam_B.csv\n"
    )
    with pytest.warns(foa.FoaWarning, match="barely overlaps"):
        meeting = foa.read_meeting(tmp_path, scene=scene)
    assert middle(meeting, "pan") == pytest.approx([-30, -20, -10]) and meeting.end[-1] == 9
    with pytest.raises(foa.InputError, match="one face, but whose"):
        read(openface(), tmp_path, scene)


def pyfeat(frames=50, **more):
    box = {"FaceRectX": 270, "FaceRectY": 190, "FaceRectWidth": 100, "FaceRectHeight": 100}
    frame = np.arange(frames)
    clock = [f"{second // 60:02}:{second % 60:02}" for second in frame // 25]
    columns = {"Pitch": 0.2, "Roll": 0, "Yaw": 0.4, "frame": frame, "approx_time": clock}
    return pd.DataFrame(box | columns | {"FrameWidth": 640, "FrameHeight": 480} | more)


def test_pyfeat_needs_what_its_file_cannot_tell(tmp_path):
    with pytest.raises(foa.InputError, match=r"versions differ.*pose\.pitch=up"):
        read(pyfeat(), tmp_path)
    with pytest.raises(foa.InputError, match=r"pose\.rate"):
        read(pyfeat(), tmp_path, pitch="up")
    meeting = read(pyfeat(2000), tmp_path, pitch="down")
    assert middle(meeting, "pan", "tilt") == pytest.approx(np.degrees([-0.4, -0.2]))
    assert meeting.end[-1] == pytest.approx(80)
    old = pyfeat(Pitch=10, Yaw=20).drop(columns=["FrameWidth", "FrameHeight"])
    meeting = read(old, tmp_path, pitch="up", yaw="left", rate=10)
    assert middle(meeting, "pan", "tilt") == pytest.approx([20, 10])


def test_pyfeats_stray_faces_and_failed_frames(tmp_path):
    table = pyfeat(Pitch=0, Yaw=20.0, FaceScore=0.99).drop(columns=["FrameWidth", "FrameHeight"])
    poster = {"FaceRectX": 20, "FaceRectWidth": 30, "FaceRectHeight": 30, "Yaw": -50}
    strays = table.loc[[5, 30]].assign(**poster, FaceScore=0.6)
    table.loc[40:, ["Pitch", "Yaw", "FaceRectX", "FaceScore"]] = np.nan
    with pytest.warns(foa.FoaWarning, match="2 of 42 faces"):
        meeting = read(pd.concat([table, strays]), tmp_path, pitch="up", yaw="left", rate=25)
    np.testing.assert_allclose(meeting.pan[:, 0], [20] * 40 + [np.nan] * 10)
    with pytest.raises(foa.InputError, match="no head pose"):
        read(table.assign(Pitch=np.nan, Yaw=np.nan), tmp_path, pitch="up", rate=25)


def test_img2pose_is_corrected_once_for_a_face_off_centre(tmp_path):
    # A face that looks into the lens from 200 pixels to the right, so its crop is frontal.
    # img2pose moves the principal point, for a focal length of width plus height.
    shear = np.eye(3)
    shear[0, 2] = 200 / (640 + 480)
    left, _, right = np.linalg.svd(shear)
    turned = Rotation.from_matrix(left @ right).as_rotvec()[1]
    bearing = np.degrees(np.arctan(200 / (320 / np.tan(np.radians(35)))))
    for yaw, model in (turned, "img2pose"), (0, "other"):
        pyfeat(FaceRectX=470, Pitch=0, Yaw=yaw).to_csv(tmp_path / "pose.csv", index=False)
        source = PoseSource(file=tmp_path / "pose.csv", pitch="up", rate=25, pose_model=model)
        ahead, to_the_left, _ = read_pyfeat(source)[HEAD].mean()
        assert np.degrees(np.arctan2(to_the_left, -ahead)) == pytest.approx(bearing, abs=0.2)


def test_mediapipes_assumed_lens_is_replaced_by_the_cameras():
    # C, 0.7 m to the right and 2 m away, looks into a lens that is longer than MediaPipe's.
    zoom = (640 / np.tan(np.radians(25))) / (360 / np.tan(np.radians(31.5)))
    matrix = np.eye(4)
    matrix[:3, 3] = 70, 0, -200 / zoom
    matrix[:3, :3] = Rotation.from_euler("y", -np.arctan(70 * zoom / 200)).as_matrix()
    faces = foa.faces_from_mediapipe(TIMES, [[matrix]] * 50, size=(1280, 720), fov=50)
    np.testing.assert_allclose(faces[PLACE].mean(), [2, -0.7, 0], atol=1e-6)
    pan = foa.pose_from_faces(faces, ROW, person="C")["pan"]
    np.testing.assert_allclose(pan, -np.degrees(np.arctan(0.35)), atol=0.01)


def test_mediapipe_matrices():
    def matrix(x, about_y, about_x):
        result = np.eye(4)
        result[:3, :3] = Rotation.from_euler("YX", [about_y, about_x], degrees=True).as_matrix()
        result[:3, 3] = 100 * x, 0, -200
        return result

    # About +y the nose goes to the picture's right, which is the subject's left; about +x, down.
    frames = [[matrix(0.7, 30, 0), matrix(-0.7, 0, 10), matrix(0, -15, 0)]] * 49 + [[]]
    faces = foa.faces_from_mediapipe(TIMES, frames)
    meeting = foa.make_meeting(ROW, foa.pose_from_faces(faces, ROW))
    np.testing.assert_allclose(
        middle(meeting, "pan", "tilt"), [[0, -15, 30], [-10, 0, 0]], atol=1e-6
    )
    assert meeting.pan[-1].isnull().all() and len(foa.scene_from_faces(faces).people) == 3
    with pytest.raises(foa.InputError, match="transposed"):
        foa.faces_from_mediapipe([0], [matrix(0, 0, 0).T])


def test_any_table_through_a_mapping(tmp_path):
    table = pd.DataFrame({"T ms": 1000 * TIMES, "Yaw": np.linspace(0, 1, 50), "note": "x"})
    columns = {"columns.time": "t ms", "columns.pan": "-yaw", "time_unit": "ms"}
    with pytest.raises(foa.InputError, match="looks like radians"):
        read(table, tmp_path, name="ann.csv", **columns)
    meeting = read(table, tmp_path, name="ann.csv", angle_unit="radians", offset=2, **columns)
    assert (meeting.time[0], meeting.end[-1]) == (2, 7)
    assert meeting.pan.min() == pytest.approx(-np.degrees(1))
    with pytest.raises(foa.InputError, match="did you mean 'offset'"):
        read(table, tmp_path, ofset=2)


def test_files_that_the_trackers_wrote(shared):
    def meeting(name, **settings):
        settings = {f"pose.{key}": value for key, value in settings.items()}
        return foa.read_meeting(scene=ALONE, pose=shared / "formats" / name, settings=settings)

    with pytest.warns(foa.FoaWarning, match="1000 frames a second"):
        meeting("openface1.csv")
    assert middle(meeting("openface1.csv", rate=30), "tilt") == pytest.approx(-20, abs=3)
    assert meeting("pyfeat-2.csv", pitch="up", rate=30).gaze_pan.notnull().all()
    assert abs(meeting("pyfeat-old.csv", pitch="up", yaw="right", rate=30).pan).max() < 10
