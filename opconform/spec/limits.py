"""How much a spec may ask for. Each is checked before the work or the memory is spent."""

FILE_BYTES = 16 * 2**20
NESTING = 64
ALIASED_VALUES = 2_000_000  # what aliases add to one file, with long text counted by its length
CASES = 1_000_000
CASE_BYTES = 8 * 2**30
CASE_ELEMENTS = 2**31
EXPECTED_ELEMENTS = 2**22  # in a file under `expect`, since the case carries them
RANK = 32
TENSORS = 4096  # inputs of one case, and likewise outputs
SAMPLES = 2**28
PROBLEMS = 1000
NAME_LENGTH = 1000
NUMBER_LENGTH = 400
