# A rename locks its database against logins, copies and other commands until it commits.

setup { CREATE DATABASE in_use; }
teardown { DROP DATABASE IF EXISTS in_use; }

session renamer
setup { BEGIN; }
step rename { ALTER DATABASE in_use RENAME TO in_use_renamed; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session other
step drop { DROP DATABASE in_use; }
step copy { CREATE DATABASE in_use_copy TEMPLATE in_use; }
step set { ALTER DATABASE in_use SET lock_timeout = '1s'; }
step clean { DROP DATABASE in_use_renamed; }

permutation rename drop rollback
permutation rename drop commit clean
permutation rename copy commit clean
permutation rename set commit clean
