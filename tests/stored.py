"""What is left in a database or a folder."""

from sqlalchemy import select

from supportbot.tables import Base


def stored_text(database, without=()):
    with database.reading() as session:
        tables = [table for table in Base.metadata.sorted_tables if table.name not in without]
        return repr([tuple(row) for table in tables for row in session.execute(select(table))]).casefold()


def stored_among(database, *words, without=()):
    kept = stored_text(database, without)
    return [word for word in words if word.casefold() in kept]


def files_holding(folder, word):
    wanted = word.lower().encode()
    return [path.name for path in folder.rglob("*") if path.is_file() and wanted in path.read_bytes().lower()]
