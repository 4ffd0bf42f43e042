"""Public face sets, named as they are passed around, give the right people or a refusal."""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

from facelab.data.folders import load_faces

SIDE = 64
TEN = range(1, 11)
LETTERS = "abcdefghij"
NAMES = [f"{a}_{b}" for a in ("Ann", "Ben") for b in ("Cole", "Day", "O'Shea", "Lee-Wu", "de_Vos")]
JOINED = [f"{a}{b}" for a in ("Ann", "Ben") for b in ("Cole", "Day", "Eng", "Fox", "Gray")]
LOGINS = "an2i at33 boland bpm ch4f cheyer choon danieln glickman karyadi"
SEXED = list(product("FM", range(1, 6)))
IMDB = "001 002 003 004 005 101 102 103 104 105"
WIKI = list(product(range(4), range(10, 20)))
MOODS = "angry disgust fear happy"
YALE = "glasses happy leftlight wink"
LIGHTS = "A+000E+00 A-005E-10 A+035E+40"
POSES = "left_angry_open right_sad_open straight_happy_sunglasses up_neutral_open"
FERET = "930831_fa 930831_fb_a 930831_hl 940128_fa"
POINTING = "100-90+0 101-60-90 141+0-75 246+0+0"

FOLDER = r"([^/]+)/[^/]*$"
UPPER_FOLDER = r"([^/]+)/[^/]+/[^/]*$"
FIRST_NUMBER = r"/(\d+)[^/]*$"


def named(template, shots=(1, 2, 3, 4), people=TEN):
    """Each path's person. The template has p, the person; s, the shot; and n, a running count."""
    shots, people = (each.split() if isinstance(each, str) else each for each in (shots, people))
    pairs = enumerate(product(people, shots), 1)
    return {template.format(p=p, s=s, n=n): p for n, (p, s) in pairs}


def reduced(originals, old, new, factor):
    """Copies of these pictures, smaller by `factor`, with `new` for `old` in their paths."""
    return {path.replace(old, new): (path, factor) for path in originals}


class Layout(NamedTuple):
    people: dict  # each photograph's path, and whom it shows
    remedy: dict | None  # the arguments to pass after a refusal, or None if none are needed
    copies: dict  # each second copy's path, with its original and how many times smaller it is
    notes: tuple  # text files that lie among the pictures


def right(people, copies=None, notes=()):
    return Layout(people, None, copies or {}, notes)


def refused(people, person, copies=None, notes=(), exclude=None):
    return Layout(people, {"person": person, "exclude": exclude}, copies or {}, notes)


CMU = named("faces/{p}/{p}_{s}.pgm", POSES, LOGINS)
COLOUR_FERET = named("dvd1/data/images/{p:05}/{p:05}_{s}.ppm", FERET)
HEAD_POSES = named("HeadPoseImageDatabase/Person{p:02}/person{p:02}{s}.jpg", POINTING)
FRONT = {
    f"HeadPoseImageDatabase/Front/personne{p:02}246+0+0.jpg": (path, 1)
    for path, p in HEAD_POSES.items()
    if "+0+0" in path
}
CK = named("cohn-kanade-images/S{p:03}/00{s[0]}/S{p:03}_00{s[0]}_0000000{s[1]}.png", "11 12 21 22")

SETS = {
    # A folder for each person.
    "ORL": right(named("att_faces/s{p}/{s}.pgm"), notes=("att_faces/README",)),
    "Georgia Tech": right(named("gt_db/s{p:02}/{s:02}.jpg")),
    "LFW": right(named("lfw/{p}/{p}_{s:04}.jpg", people=NAMES)),
    "VGGFace2": right(named("train/n{p:06}/{s}.jpg", "0001_01 0002_01 0002_02 0003_01")),
    "VGGFace2, two people": refused(named("train/n{p:06}/{s:04}_01.jpg", people=(2, 3)), FOLDER),
    "CASIA-WebFace": right(named("CASIA-WebFace/{p:07}/{s:03}.jpg", people=range(45, 145, 10))),
    "FaceScrub": right(named("faces/{p}/{p}_{n}_{n}.jpeg", people=NAMES)),
    "Extended Yale B": right(
        named("CroppedYale/yaleB{p:02}/yaleB{p:02}_P00{s}.pgm", f"{LIGHTS} _Ambient"),
        notes=("CroppedYale/yaleB01/yaleB01_P00.info", "CroppedYale/yaleB01/WS_FTP.LOG"),
    ),
    "Chicago": right(
        named("CFD/A{p[0]}-20{p[1]}/CFD-A{p[0]}-20{p[1]}-{n:03}-{s}.jpg", "N A F HC", SEXED)
    ),
    "Multi-PIE, cropped": right(named("{p:03}/{p:03}_01_01_051_{s:02}_crop_128.png")),
    "faces94, one group": right(named("female/933692{p}/933692{p}.{s}.jpg", people=range(10))),
    "Color FERET, one size": right(COLOUR_FERET),
    "Pointing'04, people only": right(HEAD_POSES),
    "CMU Faces, one size": right(named("faces_4/{p}/{p}_{s}_4.pgm", POSES, LOGINS)),
    # The same photographs twice or more.
    "CMU Faces": right(CMU, reduced(CMU, ".pgm", "_2.pgm", 2) | reduced(CMU, ".pgm", "_4.pgm", 4)),
    "Color FERET": refused(
        COLOUR_FERET,
        FOLDER,
        reduced(COLOUR_FERET, "images", "smaller", 2)
        | reduced(COLOUR_FERET, "images", "thumbnails", 4),
    ),
    "Pointing'04": refused(HEAD_POSES, None, FRONT, exclude="Front"),
    "Yale A": right(
        named("yalefaces/subject{p:02}.{s}", YALE) | {"yalefaces/subject01.gif": 1},
        {"yalefaces/subject01.glasses.gif": ("yalefaces/subject01.glasses", 1)},
        notes=("yalefaces/Readme.txt",),
    ),
    # Folders within folders.
    "CK+": refused(CK, UPPER_FOLDER),
    "CFP": refused(
        named("Data/Images/{p:03}/{s}.jpg", "frontal/01 frontal/02 profile/01"), UPPER_FOLDER
    ),
    "YouTube Faces": refused(
        named("frame_images_DB/{p}/{s}/{s}.{n}.jpg", (0, 0, 3, 3), NAMES), UPPER_FOLDER
    ),
    "Multi-PIE": refused(
        named("{p:03}/01/{s[0]}{s[1]}_{s[2]}/{p:03}_01_01_{s}_{n:02}.png", "051 051 140 140"),
        FIRST_NUMBER,
    ),
    "faces94": refused(
        named("faces94/female/{p}/{p}.{s}.jpg", people=range(9336921, 9336926))
        | named("faces94/male/{p}/{p}.{s}.jpg", people="ajones ajsega anonym cgboyc dakram"),
        FOLDER,
    ),
    # Folders that are not people.
    "KDEF": refused(
        named("KDEF/A{p[0]}{p[1]:02}/A{p[0]}{p[1]:02}{s}.JPG", "AFS ANFL HAHR", SEXED)
        | named("KDEF/B{p[0]}{p[1]:02}/B{p[0]}{p[1]:02}{s}.JPG", "AFS ANFL HAHR", SEXED),
        r"/[AB]([FM]\d\d)/",  # A and B are two sittings of one person.
    ),
    "CK+48": refused(
        named("CK+48/{s}/S{p:03}_004_{n:08}.png", "anger contempt happy surprise"), r"/(S\d+)_"
    ),
    "SCface": refused(
        named("mugshot_frontal_cropped_all/{p:03}_frontal.JPG", [1])
        | named("surveillance_cameras_all/{p:03}_cam{s}_1.jpg"),
        FIRST_NUMBER,
    ),
    "SCface, by distance": refused(
        named("surveillance_cameras_distance_{s[0]}/{p:03}_cam{s[1]}_{s[0]}.jpg", "11 12 21 31"),
        FIRST_NUMBER,
    ),
    "FEI, in parts": refused(
        named("originalimages_part1/{p}-{s:02}.jpg", people=range(1, 6))
        | named("originalimages_part2/{p}-{s:02}.jpg", people=range(51, 56)),
        FIRST_NUMBER,
    ),
    "IMDB-WIKI, IMDb half": refused(  # The folder is the last two digits of the person's number.
        named("imdb_crop/0{p[2]}/nm0000{p}_rm{n}_1899-5-10_197{s}.jpg", people=IMDB),
        r"/(nm\d+)_",
    ),
    "IMDB-WIKI, Wikipedia half": refused(  # The same, with one picture of each person.
        named("wiki_crop/{p[1]}/10000{p[0]}{p[1]}_1981-05-05_2009.jpg", [1], WIKI), FIRST_NUMBER
    ),
    "AFAD": refused(named("AFAD-Full/{s}/111/63866{p}-{n}.jpg", (15, 16, 17)), FIRST_NUMBER),
    "FER2013, training half": refused(named("train/{s}/Training_{n}.jpg", MOODS), False),
    "RAF-DB, training half": refused(named("train/{s}/train_{n:05}_aligned.jpg"), False),
    "CBCL": refused(named("train/face/face{n:05}.pgm"), False),
    # One folder, and the person somewhere in each name.
    "Georgia Tech, cropped": right(named("cropped_faces/s{p:02}_{s:02}.jpg")),
    "FEI": right(named("originalimages_part1/{p}-{s:02}.jpg")),
    "IMM": refused(
        named("imm_face_db/{p:02}-{s}m.jpg"), FIRST_NUMBER, notes=("imm_face_db/01-1m.asf",)
    ),
    "JAFFE": refused(
        named("jaffe/{p}.{s}.{n}.tiff", "AN1 AN2 DI1 HA1", "KA KL KM KR MK NA NM TM UY YM"),
        r"/([A-Z]+)\.",
    ),
    "Yale B": refused(named("images/yaleB{p:02}_P00{s}.pgm", LIGHTS), r"yaleB\d+"),
    "AR": refused(
        named("AR/{p[0]}-{p[1]:03}-{s:02}.bmp", people=product("MW", range(1, 6))), r"[MW]-\d+"
    ),
    "Color FERET, in one folder": refused(named("images/{p:05}_{s}.ppm", FERET), FIRST_NUMBER),
    "FERET": refused(
        named("images/{p:05}{s}.tif", "fa010_930831 fb010_930831 fa010_940128"), FIRST_NUMBER
    ),
    "FEI, frontal": refused(
        named("frontalimages_spatiallynormalized/{p}{s}.jpg", "a b"), FIRST_NUMBER
    ),
    "SCface, one folder": refused(
        named("surveillance_cameras_all/{p:03}_cam{s}.jpg", "1_1 1_2 2_1 2_2"), FIRST_NUMBER
    ),
    "RaFD": refused(
        named(
            "RaFD/Rafd{s[0]}_{p:02}_Caucasian_female_{s[1]}_frontal.jpg",
            list(product(("045", "090"), ("angry", "sad"))),
        ),
        r"Rafd\d+_(\d+)",
    ),
    "UMIST": refused(named("images/1{p}{s:03}.pgm", range(4), list(LETTERS)), r"/(1[a-z])"),
    "FG-NET": refused(named("FGNET/images/{p:03}A{s}.JPG", "02 15 43a 43b"), FIRST_NUMBER),
    "MORPH": refused(named("Images/{p:05}_{s}.JPG", "00M19 01M19 02M22"), FIRST_NUMBER),
    "AgeDB": refused(named("AgeDB/{n}_{p}_{s}_f.jpg", (35, 40, 41, 70), JOINED), r"_(\D+)_"),
    "CACD": refused(named("CACD2000/{s}_{p}_{n:04}.jpg", (14, 14, 15, 16), NAMES), r"_(\D+)_"),
    "MUCT": refused(named("jpg/i{p:03}{s}-fn.jpg", "qa qb ra rb"), r"/i(\d+)"),
    "CAS-PEAL": refused(
        named("POSE/MY_{p:06}_IEU+00_{s}_EN_A0_D0_T0_BB_M0_R1_S0.tif", "PD-67 PM+00 PM+22"),
        r"_(\d{6})_",
    ),
    "MIT-CBCL": refused(
        named("training-synthetic/{p:04}_{s}_1.pgm", "0_0_0_15_0 0_0_0_30_15 -4_0_0_15_0"),
        FIRST_NUMBER,
    ),
    "CMU PIE, one pose": refused(  # The pictures are counted straight through, person by person.
        named("Pose05_64x64_files/{n}.jpg"), lambda path: (int(path.stem) - 1) // 4
    ),
    # One folder, and nobody in the names.
    "CelebA": refused(named("img_align_celeba/{n:06}.jpg"), False),
    "Caltech Faces 1999": refused(named("faces/image_{n:04}.jpg"), False),
    "BioID": refused(
        named("BioID-FaceDatabase-V1.2/BioID_{n:04}.pgm", range(11)),
        False,
        notes=("BioID-FaceDatabase-V1.2/BioID_0001.eye",),
    ),
    "BioID, a sample": refused(named("BioID-FaceDatabase-V1.2/BioID_{n:04}.pgm"), False),
    "UTKFace": refused(  # age, sex, race and time
        named("UTKFace/{s}_0_2_20170109012231{n:03}.jpg.chip.jpg", (1, 25, 26, 42)), False
    ),
}

# These are spelled just as a documented layout is, so they load as that unless `person` is given.
LOOKALIKES = {
    "Pointing'04",
    "FER2013, training half",
    "KDEF",
    "RAF-DB, training half",
    "IMDB-WIKI, Wikipedia half",
}


def write(root, layout):
    """Smooth noise, so that a reduced copy still looks like its original, as a face's does."""
    rng, pictures = np.random.default_rng(0), {}
    for path in layout.people:
        noise = Image.fromarray(rng.integers(256, size=(5, 5), dtype=np.uint8))
        pictures[path] = noise.resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    for path, (original, factor) in layout.copies.items():
        pictures[path] = pictures[original].reduce(factor)
    for path, picture in pictures.items():
        (file := root / path).parent.mkdir(parents=True, exist_ok=True)
        picture.save(file, Image.registered_extensions().get(file.suffix.lower(), "GIF"))
    for path in layout.notes:
        (root / path).write_text("232 110 161 110\n")


def grouped(pairs):
    groups = defaultdict(set)
    for path, person in pairs:
        groups[person].add(str(path))
    return {frozenset(group) for group in groups.values()}


def outcome(root, layout, **arguments):
    """Either "right" or "refused", or else what went wrong."""
    # Where sizes differ, the loader asks for one. That refusal must not hide how it reads names.
    size = (SIDE // 4, SIDE // 4) if layout.copies else None
    try:
        faces = load_faces(root, size, **arguments)
    except ValueError:
        return "refused"
    if sorted(faces.names) != sorted(layout.people):
        return f"{len(faces)} pictures of {len(layout.people)} photographs"
    if faces.labels is None:
        return "right" if (layout.remedy or {}).get("person") is False else "no labels"
    if grouped(zip(faces.names, faces.labels, strict=True)) != grouped(layout.people.items()):
        return f"wrong people: {', '.join(np.unique(faces.labels))}"
    return "right"


pytestmark = pytest.mark.filterwarnings("ignore:Left out .* second copy")


@pytest.mark.parametrize("name", [name for name in SETS if name not in LOOKALIKES])
def test_a_public_set_gives_the_right_people_or_is_refused(name, tmp_path):
    write(tmp_path, layout := SETS[name])
    assert outcome(tmp_path, layout) == ("refused" if layout.remedy else "right")


@pytest.mark.parametrize("name", [name for name in SETS if SETS[name].remedy])
def test_person_and_exclude_get_the_right_people_from_a_refused_set(name, tmp_path):
    write(tmp_path, layout := SETS[name])
    assert outcome(tmp_path, layout, **layout.remedy) == "right"
