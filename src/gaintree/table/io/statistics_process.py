"""Run as a program: a statistics package's file comes in, and its metadata and cells go out.

A damaged file can make the library abort its process, which must not be the user's.
"""

import pickle
import sys

if __name__ == "__main__":
    from polars_readstat import ScanReadstat

    name, content = f"table{sys.argv[1]}", sys.stdin.buffer.read()
    try:
        reader = ScanReadstat(name, data=content, preserve_order=True, missing_string_as_null=True)
        result = reader.metadata, reader.df.collect()
    except BaseException as error:  # a panic is no Exception
        sys.exit(str(error).partition("\n")[0])
    pickle.dump(result, sys.stdout.buffer)
